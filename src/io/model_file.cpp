#include "io/model_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/atomic_file.hpp"
#include "io/safetensors.hpp"

namespace eckart {
namespace {

using nlohmann::json;
using registry::Array;
using registry::Model;
using registry::Precision;
using registry::Value;

constexpr int format_version = 1;
/// An option that is a matrix is stored as a tensor whose name starts so.
constexpr std::string_view option_prefix = "options.";

/// Covers the content and not the layout, so that other safetensors writers preserve it.
std::string checksum(const TensorFile& file) {
    uLong crc = 0;
    const auto add = [&](std::string_view bytes) {
        for (const std::string_view piece : {bytes, std::string_view("\n")}) {
            // zlib takes a null pointer as a request to start again.
            if (!piece.empty()) {
                crc = crc32_z(crc, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
            }
        }
    };
    for (const auto& [key, text] : file.metadata) {
        if (key != "checksum") {
            add(key);
            add(text);
        }
    }
    for (const auto& [name, array] : file.tensors) {
        add(name);
        add(dtype_name(array));
        add(fmt::to_string(fmt::join(array.shape, ",")));
        add(bytes_of(array));
    }
    return fmt::format("crc32:{:08x}", crc);
}

const std::string& entry(const TensorFile& file, std::string_view key) {
    const auto found = file.metadata.find(key);
    if (found == file.metadata.end()) {
        throw InvalidInput(fmt::format("this is not an eckart model: its metadata has no {}", key));
    }
    return found->second;
}

json::object_t object_entry(const TensorFile& file, std::string_view key) {
    json parsed = json::parse(entry(file, key), nullptr, false);
    if (!parsed.is_object()) {
        throw InvalidInput(fmt::format("the model's {} entry is not a JSON object", key));
    }
    return std::move(parsed.get_ref<json::object_t&>());
}

void check_version(const TensorFile& file) {
    const std::string& text = entry(file, "format_version");
    if (text == std::to_string(format_version)) {
        return;
    }
    int version = 0;
    std::from_chars(text.data(), text.data() + text.size(), version);
    throw InvalidInput(fmt::format(
        "the model file has format version {}, {}", text,
        version > format_version
            ? fmt::format("newer than this release's {}; upgrade eckart", format_version)
            : "which no release wrote"));
}

/// Moves the options that are matrices into the tensors, which then refer to `options`.
json encode_options(registry::OptionValues& options, TensorFile& file) {
    json object = json::object();
    for (auto& option : options) {
        const std::string& name = option.first;
        std::visit(
            [&]<class V>(V& value) {
                if constexpr (std::same_as<V, Matrix<double>>) {
                    file.tensors.emplace(std::string(option_prefix) + name,
                                         Array{value.data(), {value.rows(), value.cols()}});
                } else if constexpr (std::same_as<V, std::monostate>) {
                    object[name] = nullptr;
                } else {
                    object[name] = value;
                }
            },
            option.second);
    }
    return object;
}

Value decode_option(const std::string& name, const json& value) {
    switch (value.type()) {
        case json::value_t::null:
            return {};
        case json::value_t::boolean:
            return value.get<bool>();
        case json::value_t::number_unsigned:
            if (value.get<Seed>() > std::numeric_limits<Index>::max()) {
                return value.get<Seed>();
            }
            [[fallthrough]];
        case json::value_t::number_integer:
            return value.get<Index>();
        case json::value_t::number_float:
            return value.get<double>();
        case json::value_t::string:
            return value.get<std::string>();
        default:
            throw InvalidInput(fmt::format("the model's option {} is not a plain value", name));
    }
}

/// Takes the options that are matrices out of the tensors.
registry::OptionValues take_options(TensorFile& file) {
    registry::OptionValues options;
    for (const auto& [name, value] : object_entry(file, "options")) {
        options.emplace(name, decode_option(name, value));
    }
    auto tensor = file.tensors.lower_bound(option_prefix);
    while (tensor != file.tensors.end() && tensor->first.starts_with(option_prefix)) {
        const auto& [name, array] = *tensor;
        if (array.shape.size() != 2 || !std::holds_alternative<double*>(array.data)) {
            throw InvalidInput(fmt::format("the model's {} is not a float64 matrix", name));
        }
        options[name.substr(option_prefix.size())] = Matrix<double>(
            Matrix<double>::Map(std::get<double*>(array.data), array.shape[0], array.shape[1]));
        tensor = file.tensors.erase(tensor);
    }
    return options;
}

std::string encode_preparation(const registry::Preparation& preparation) {
    json object = json::object();
    if (!preparation.feature_names.empty()) {
        object["feature_names"] = preparation.feature_names;
    }
    try {
        return object.dump();
    } catch (const json::type_error&) {
        throw InvalidInput("a feature name is not UTF-8, so the model cannot be saved; rename it");
    }
}

registry::Preparation decode_preparation(const TensorFile& file) {
    registry::Preparation preparation;
    for (const auto& [step, value] : object_entry(file, "preparation")) {
        // Skipping a step would silently give wrong results.
        if (step != "feature_names") {
            throw InvalidInput(fmt::format(
                "the model prepares its data by {}, which this release lacks; upgrade eckart",
                step));
        }
        if (!value.is_array() || !std::all_of(value.begin(), value.end(),
                                              [](const json& name) { return name.is_string(); })) {
            throw InvalidInput("the model's feature_names are not a list of strings");
        }
        value.get_to(preparation.feature_names);
    }
    return preparation;
}

std::string_view precision_name(Precision precision) {
    return precision == Precision::float32 ? "float32" : "float64";
}

Precision decode_precision(const std::string& name) {
    for (const Precision precision : {Precision::float32, Precision::float64}) {
        if (name == precision_name(precision)) {
            return precision;
        }
    }
    throw InvalidInput(fmt::format("the model's precision is {}, not float32 or float64", name));
}

std::string read_file(const std::filesystem::path& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                               &std::fclose);
    std::string bytes;
    std::vector<char> piece(1 << 16);
    while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
        bytes.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
    }
    if (!file || std::ferror(file.get()) != 0) {
        throw FileError("read", path, {errno, std::generic_category()});
    }
    return bytes;
}

std::pair<const registry::Method&, Precision> identify(const std::type_info& model_type) {
    const registry::Schema& schema = registry::schema_of(model_type);
    return {*registry::find_method(schema.name),
            model_type == *schema.model.float32.type ? Precision::float32 : Precision::float64};
}

}  // namespace

std::string encode_model(const Model& model) {
    model.check();
    TensorFile file;
    file.tensors = model.fields();
    registry::OptionValues options = model.options();
    file.metadata = {{"format_version", std::to_string(format_version)},
                     {"method", std::string(model.method().name)},
                     {"precision", std::string(precision_name(model.precision()))},
                     {"options", encode_options(options, file).dump()},
                     {"preparation", encode_preparation(model.preparation)}};
    file.metadata.emplace("checksum", checksum(file));
    return encode_safetensors(file);
}

Model decode_model(std::string_view bytes) {
    // A newer format may hold types of tensor that this release cannot read.
    check_version(decode_safetensors_metadata(bytes));
    TensorFile file = decode_safetensors(bytes);
    if (entry(file, "checksum") != checksum(file)) {
        throw InvalidInput("the model file was altered or damaged: its checksum does not match");
    }
    const registry::Method* method = registry::find_method(entry(file, "method"));
    if (method == nullptr) {
        throw InvalidInput(
            fmt::format("the model's method is {}, which this release lacks; upgrade eckart",
                        entry(file, "method")));
    }
    try {
        const registry::OptionValues options = take_options(file);
        Model model(*method, decode_precision(entry(file, "precision")), options, file.tensors);
        model.preparation = decode_preparation(file);
        model.check();
        return model;
    } catch (const InvalidOption& error) {
        throw InvalidInput(fmt::format("the model's options are not valid: {}", error.what()));
    }
}

void save_model(const Model& model, const std::filesystem::path& path) {
    const std::string bytes = encode_model(model);
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

Model load_model(const std::filesystem::path& path) {
    const std::string bytes = read_file(path);
    try {
        return decode_model(bytes);
    } catch (const InvalidInput& error) {
        throw InvalidInput(fmt::format("{}: {}", path.string(), error.what()));
    }
}

void detail::save_typed(const std::type_info& type, const void* model,
                        const std::filesystem::path& path) {
    const auto [method, precision] = identify(type);
    const std::shared_ptr<void> borrowed(std::shared_ptr<void>(), const_cast<void*>(model));
    save_model(Model(method, precision, borrowed), path);
}

std::shared_ptr<void> detail::load_typed(const std::type_info& type,
                                         const std::filesystem::path& path) {
    const auto [method, precision] = identify(type);
    const auto model = std::make_shared<Model>(load_model(path).as(precision));
    if (&model->method() != &method) {
        throw InvalidInput(fmt::format("{} holds a {} model, not a {} one", path.string(),
                                       model->method().name, method.name));
    }
    return {model, model->typed()};
}

}  // namespace eckart
