#pragma once

#include <eckart/nonnegative/nmf.hpp>

#include "engines/alternating.hpp"

namespace eckart {

/// The factors that NMF starts from, as its options ask.
/// @throws InvalidInput if the start does not suit the shape of x.
template <Real T>
Factors<T> start_factors(Source<T>& x, const Moments& moments, const NmfOptions& options,
                         bool is_multiplicative);

}  // namespace eckart
