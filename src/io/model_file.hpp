// Model files for any method. docs/model-files.md gives the format.

#pragma once

#include <filesystem>

#include "registry/registry.hpp"

namespace eckart {

/// The bytes of a model file, for a caller that writes several files together.
std::string encode_model(const registry::Model& model);

/// @throws InvalidInput with the reason if the bytes are cut short, altered, inconsistent or newer.
registry::Model decode_model(std::string_view bytes);

/// The file appears whole or not at all. @throws FileError
void save_model(const registry::Model& model, const std::filesystem::path& path);

/// decode_model() of a file, with its path in any error. @throws FileError if it cannot be read.
registry::Model load_model(const std::filesystem::path& path);

}  // namespace eckart
