#pragma once

// Rules that choose a rank from squared singular values, which come largest first.

#include "engines/moments.hpp"

namespace eckart {

/// The fewest values whose sum exceeds `goal`; one more than there are if all fall short.
Index rank_by_fraction(const Vector<double>& squares, double goal);

/// The rank, below the number of features, with the greatest evidence under probabilistic PCA
/// (Minka 2000). It takes all the values of the centred data.
Index rank_by_minka(const Vector<double>& squares, const Moments& moments);

}  // namespace eckart
