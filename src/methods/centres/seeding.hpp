#pragma once

#include "methods/centres/clusters.hpp"

namespace eckart {

/// Weighted samples that stand in for the rows while centres are placed (Bachem, Lucic and Krause
/// 2017). A row is the likelier the farther it is from rough centres, and the smaller its cluster,
/// so that a small distant group is not missed.
template <Real T>
class Coresets {
public:
    /// Finds the rough centres with `clusters`, which is left holding them.
    Coresets(Clusters<T>& clusters, const Moments& moments, Index k, Seed seed);

    /// About `size` rows. A smaller sample lies within a larger.
    [[nodiscard]] Data<T> sample(Index size, bool may_shelve) const;

private:
    Source<T>& x_;
    Seed seed_;
    /// The sensitivities, which sum to one.
    Rows<double> shares_;
};

/// The rows that are enough to seed k centres on.
Index seeding_size(Index k);

/// The size of a sample that must be in memory: `size`, or what there is room for.
template <Real T>
Index held_size(const Source<T>& x, Index size, Index k) {
    return std::max(std::min(size, x.most_sample_rows()), 8 * k);
}

/// Greedy k-means++ on rows in memory: each centre is the best of a few drawn in proportion to
/// weight times squared distance. Centres repeat if there are fewer than k different rows.
template <Real T>
Matrix<T> plus_plus(const Block<T>& block, Index k, Seed seed);

/// Pads a set of centres to k with copies of the first, which stay empty.
template <Real T>
Matrix<T> padded_to(Matrix<T> centres, Index k) {
    const Index have = centres.rows();
    centres.conservativeResize(k, Eigen::NoChange);
    centres.bottomRows(k - have) = centres.row(0).replicate(k - have, 1);
    return centres;
}

}  // namespace eckart
