#pragma once

#include <eckart/core.hpp>
#include <filesystem>
#include <system_error>
#include <typeinfo>

namespace eckart {

/// The system refused to read or write a file.
class FileError : public InvalidInput {
public:
    /// `action` is a verb: "read", "write".
    FileError(std::string_view action, const std::filesystem::path& path, std::error_code code)
        : InvalidInput("cannot " + std::string(action) + " " + path.string() + ": " +
                       code.message()),
          path(path),
          code(code) {}

    std::filesystem::path path;
    std::error_code code;
};

namespace detail {
void save_typed(const std::type_info& type, const void* model, const std::filesystem::path& path);
std::shared_ptr<void> load_typed(const std::type_info& type, const std::filesystem::path& path);
}  // namespace detail

/// Writes a safetensors file that C++, Python and the command all read. It appears whole or not
/// at all.
///
///     save(pca.model, "pca.safetensors");
///     auto model = load<PcaModel<float>>("pca.safetensors");
template <class Model>
requires requires(const Model& model) { model.options; }
void save(const Model& model, const std::filesystem::path& path) {
    detail::save_typed(typeid(Model), &model, path);
}

/// Reads a model file of either precision.
/// @throws InvalidInput if it is cut short, altered, from a newer format or of another method.
template <class Model>
requires requires(const Model& model) { model.options; }
Model load(const std::filesystem::path& path) {
    return std::move(*std::static_pointer_cast<Model>(detail::load_typed(typeid(Model), path)));
}

}  // namespace eckart
