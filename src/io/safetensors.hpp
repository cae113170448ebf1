// The safetensors container: a JSON header, then the bytes of each tensor.

#pragma once

#include "methods/schema.hpp"

namespace eckart {

struct TensorFile {
    std::map<std::string, std::string, std::less<>> metadata;
    std::map<std::string, registry::Array, std::less<>> tensors;
    /// What the tensors of a decoded file point to.
    std::vector<std::shared_ptr<void>> storage;
};

/// "F32", "F64", "I64" or "I32".
std::string_view dtype_name(const registry::Array& array);

std::string_view bytes_of(const registry::Array& array);

std::string encode_safetensors(const TensorFile& file);

/// Reads only the metadata. @throws InvalidInput with the reason.
TensorFile decode_safetensors_metadata(std::string_view bytes);

/// @throws InvalidInput with the reason.
TensorFile decode_safetensors(std::string_view bytes);

}  // namespace eckart
