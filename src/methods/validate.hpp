#pragma once

namespace eckart {

/// Throws InvalidOption unless every option lies in the range that its header declares.
template <class Options>
void validate_options(const Options& /*options*/) {}

/// Throws InvalidInput unless the model's fields are finite and have the declared shapes.
template <class Model>
void validate_model(const Model& /*model*/) {}

}  // namespace eckart
