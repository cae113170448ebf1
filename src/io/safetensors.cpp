#include "io/safetensors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

namespace eckart {
namespace {

using nlohmann::json;
using registry::Array;
using Length = std::uint64_t;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* metadata_key = "__metadata__";
/// The format's own limit.
constexpr Length longest_header = 100'000'000;
/// In the order of Array::data's alternatives.
constexpr std::array<std::string_view, 4> dtype_names = {"F32", "F64", "I64", "I32"};

Length entry_size(const Array& array) {
    return std::visit([](const auto* values) { return sizeof(*values); }, array.data);
}

Array null_array(std::string_view tensor, std::string_view dtype) {
    const std::array<decltype(Array::data), 4> nulls = {
        static_cast<float*>(nullptr), static_cast<double*>(nullptr), static_cast<Index*>(nullptr),
        static_cast<Label*>(nullptr)};
    for (const auto& null : nulls) {
        if (dtype_names[null.index()] == dtype) {
            return {null, {}};
        }
    }
    throw InvalidInput(fmt::format("the tensor {} has type {}, which is none of {}", tensor, dtype,
                                   fmt::join(dtype_names, ", ")));
}

/// Parses the header and leaves `bytes` at the tensors.
json take_header(std::string_view& bytes) {
    if (bytes.size() <= sizeof(Length)) {
        throw InvalidInput(
            fmt::format("the model file is truncated: it has {} bytes", bytes.size()));
    }
    Length length = 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    bytes.remove_prefix(sizeof length);
    if (bytes.front() != '{' || length > longest_header) {
        throw InvalidInput("this is not a model file: it has no safetensors header");
    }
    if (length > bytes.size()) {
        throw InvalidInput(
            fmt::format("the model file is truncated: {} of its header's {} bytes remain",
                        bytes.size(), length));
    }
    json header = json::parse(bytes.substr(0, length));
    bytes.remove_prefix(length);
    return header;
}

TensorFile metadata_of(const json& header) {
    TensorFile file;
    if (header.contains(metadata_key)) {
        header.at(metadata_key).get_to(file.metadata);
    }
    return file;
}

Length read_length(const json& number) {
    if (!number.is_number_unsigned() || number.get<Length>() > Length{1} << 60) {
        throw InvalidInput("the model file's header is damaged: a size is no count");
    }
    return number.get<Length>();
}

/// Adds one tensor to the file and returns the range of bytes that it took.
std::pair<Length, Length> read_tensor(const std::string& name, const json& entry,
                                      std::string_view bytes, TensorFile& file) {
    Array array = null_array(name, entry.at("dtype").get<std::string>());
    Length size = entry_size(array);
    bool overflows = false;
    for (const json& extent : entry.at("shape").get_ref<const json::array_t&>()) {
        array.shape.push_back(static_cast<Index>(read_length(extent)));
        overflows |= __builtin_mul_overflow(size, array.shape.back(), &size);
    }
    const Length begin = read_length(entry.at("data_offsets").at(0));
    const Length end = read_length(entry.at("data_offsets").at(1));
    if (overflows || end < begin || end - begin != size) {
        throw InvalidInput(
            fmt::format("the tensor {} has shape ({}), which does not fit bytes {} to {}", name,
                        fmt::join(array.shape, ", "), begin, end));
    }
    if (end > bytes.size()) {
        throw InvalidInput(fmt::format(
            "the model file is truncated: {} ends at byte {} of the data, but only {} remain", name,
            end, bytes.size()));
    }
    // A copy, because the format does not promise alignment.
    std::visit(
        [&]<class V>(V*& values) {
            const auto copy = std::make_shared<Vector<V>>(array.size());
            values = copy->data();
            std::copy_n(bytes.data() + begin, size, reinterpret_cast<char*>(values));
            file.storage.push_back(copy);
        },
        array.data);
    file.tensors.emplace(name, std::move(array));
    return {begin, end};
}

template <class Read>
TensorFile with_header(std::string_view bytes, Read read) {
    try {
        const json header = take_header(bytes);
        return read(header, bytes);
    } catch (const json::exception& error) {
        // The library's own text may quote bytes that are not UTF-8.
        throw InvalidInput(fmt::format(
            "the model file's header is damaged: it is not the JSON of safetensors (error {})",
            error.id));
    }
}

}  // namespace

std::string_view dtype_name(const Array& array) { return dtype_names[array.data.index()]; }

std::string_view bytes_of(const Array& array) {
    const auto* first = std::visit([](const void* values) { return values; }, array.data);
    return {static_cast<const char*>(first), entry_size(array) * array.size()};
}

std::string encode_safetensors(const TensorFile& file) {
    json header = {{metadata_key, file.metadata}};
    std::vector<std::string_view> pieces;
    Length offset = 0;
    // Wide entries go first, so that a reader who maps the file finds every tensor aligned.
    for (const Length width : {8, 4}) {
        for (const auto& [name, array] : file.tensors) {
            if (entry_size(array) == width) {
                pieces.push_back(bytes_of(array));
                header[name] = {{"dtype", dtype_name(array)},
                                {"shape", array.shape},
                                {"data_offsets", {offset, offset + pieces.back().size()}}};
                offset += pieces.back().size();
            }
        }
    }
    std::string text = header.dump();
    text.append(-text.size() % sizeof(Length), ' ');
    const Length length = text.size();
    if (length > longest_header) {
        throw InvalidInput(fmt::format(
            "the model's names and options take {} bytes, but a safetensors header holds {}",
            length, longest_header));
    }
    std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
    bytes.reserve(sizeof length + length + offset);
    bytes += text;
    for (const std::string_view piece : pieces) {
        bytes += piece;
    }
    return bytes;
}

TensorFile decode_safetensors_metadata(std::string_view bytes) {
    return with_header(
        bytes, [](const json& header, std::string_view /*data*/) { return metadata_of(header); });
}

TensorFile decode_safetensors(std::string_view bytes) {
    return with_header(bytes, [](const json& header, std::string_view data) {
        TensorFile file = metadata_of(header);
        Length total = 0;
        for (const auto& [name, entry] : header.items()) {
            // Stopping at the first excess keeps overlapping tensors from multiplying the memory.
            if (name != metadata_key && total <= data.size()) {
                const auto [begin, end] = read_tensor(name, entry, data, file);
                total += end - begin;
            }
        }
        if (total != data.size()) {
            throw InvalidInput(fmt::format(
                "the model file was altered: it has {} bytes of data but its tensors take {}",
                data.size(), total));
        }
        return file;
    });
}

}  // namespace eckart
