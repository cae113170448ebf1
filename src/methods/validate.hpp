#pragma once

#include "methods/schema.hpp"

namespace eckart {

/// Throws InvalidOption unless every option lies in the range that its header declares.
template <class Options>
void validate_options(const Options& options) {
    static const registry::Schema& schema = registry::schema_of(typeid(Options));
    schema.check_options(&options);
}

/// Throws InvalidInput unless the model's fields have the declared shapes. It reads no entries, so
/// it is cheap enough for one row.
template <template <class> class Model, Real T>
void validate_model(const Model<T>& model) {
    static const registry::Schema& schema = registry::schema_of(typeid(Model<T>));
    schema.dimensions(&model, registry::precision_of<T>);
}

}  // namespace eckart
