#include "methods/schema.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace eckart::registry {
namespace {

/// A dimension named after an option has that option's range. Any other must not be empty.
bool allows(const Schema& schema, std::string_view dimension, Index size) {
    for (const OptionSpec& spec : schema.options) {
        if (spec.name == dimension && spec.integers) {
            return spec.integers->contains(static_cast<double>(size));
        }
    }
    return size > 0;
}

}  // namespace

Index Array::size() const {
    return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

const OptionSpec& Schema::option(std::string_view option_name) const {
    std::vector<std::string_view> names;
    for (const OptionSpec& spec : options) {
        if (spec.name == option_name) {
            return spec;
        }
        names.push_back(spec.name);
    }
    throw InvalidOption(
        fmt::format("{} has no option {}; it has {}", name, option_name, fmt::join(names, ", ")));
}

void Schema::check_options(const void* values) const {
    for (const OptionSpec& spec : options) {
        static_cast<void>(spec.checked(spec.get(spec, values)));
    }
}

Dimensions Schema::dimensions(const void* fitted, Precision precision) const {
    Dimensions known;
    for (const FieldSpec& field : fields) {
        const Array array = field.access[precision].view(fitted);
        for (std::size_t axis = 0; axis < field.shape.size(); ++axis) {
            const std::string_view dimension = field.shape[axis];
            const Index size = array.shape[axis];
            const auto refuse = [&](const std::string& reason) {
                throw InvalidInput(fmt::format("the {} model's {} has shape ({}), {}", name,
                                               field.name, fmt::join(array.shape, ", "), reason));
            };
            const auto earlier = std::find_if(known.begin(), known.end(), [&](const auto& entry) {
                return entry.first == dimension;
            });
            if (earlier != known.end()) {
                if (earlier->second != size) {
                    refuse(fmt::format("but {} is {} in its other fields", dimension,
                                       earlier->second));
                }
            } else if (allows(*this, dimension, size)) {
                known.emplace_back(dimension, size);
            } else {
                refuse(fmt::format("but {} cannot be {}; fit it first", dimension, size));
            }
        }
    }
    return known;
}

const Schema& schema_of(const std::type_info& type) {
    for (const Schema& schema : schemas()) {
        if (type == *schema.options_type || type == *schema.model.float32.type ||
            type == *schema.model.float64.type) {
            return schema;
        }
    }
    throw Error(fmt::format("{} belongs to no method; run tools/generate.py", type.name()));
}

}  // namespace eckart::registry
