#pragma once

#include "engines/alternating.hpp"

namespace eckart {

/// Tries other parts in a squared-loss fit that ended with `outcome`, and keeps them if they fit
/// better. Returns the outcome with the further steps counted. Only H is left for use.
///
/// A fit that converges at once has parts that barely interact, as topics do, and its loss depends
/// on which of many it happened to pick. So it is given a few more, and then loses as many.
template <Real T>
Outcome exchange_parts(Source<T>& x, const Moments& moments, Factors<T>& factors,
                       const AlternatingOptions& options, Outcome outcome);

}  // namespace eckart
