#pragma once

#include "methods/centres/clusters.hpp"

namespace eckart {

/// Escapes from a poor optimum. A round splits the clusters that gain most by it, lets all settle,
/// and then removes as many by merging or shattering those that cost least (Ball and Hall 1965;
/// Fritzke 2020). It is kept only if the inertia fell. Returns the best centres seen.
template <Real T>
Matrix<T> repair(Clusters<T>& clusters, Seed seed);

}  // namespace eckart
