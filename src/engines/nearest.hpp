#pragma once

#include "engines/search.hpp"

namespace eckart {

/// sums += weight (row i - origin). The origin of sparse rows is zero.
template <Real T>
void add_row(const Block<T>& block, Index i, const Vector<T>& origin, double weight, double* sums) {
    if (block.is_sparse()) {
        block.for_entries(i, [&](Index j, double x) { sums[j] += weight * x; });
    } else if (block.cols > 8) {
        kernels::add_row(block.dense.row(i), origin.data(), weight, block.cols, sums);
    } else {
        block.for_entries(i, [&](Index j, double x) { sums[j] += weight * (x - origin[j]); });
    }
}

/// What the rows that changed label bring to each centre, or take from it.
struct Tally {
    /// Weighted sums of x - origin.
    Matrix<double> sums;
    Vector<double> weights;
    /// Of rows with a positive weight.
    Vector<Index> counts;
    /// The weight that came or went.
    Vector<double> traffic;
    /// If asked for: about how much the inertia would rise without each centre.
    Vector<double> gaps;
    Index moved = 0;
    Index screened = 0;
    Index measured = 0;
    bool finite = true;

    static Tally empty(Index centres, Index cols);
    void merge(const Tally& other);
};

/// The nearest centre of every row, kept up to date as the centres move. Ties go to the lowest.
template <Real T>
class Nearest {
public:
    /// The rows lie about `middle`, at a mean squared distance of `variance`.
    Nearest(Source<T>& x, const Vector<double>& middle, double variance);

    /// Labels each row with the nearest of the `live` centres, and tallies the changes. `drift` is
    /// how far each has moved since the last call; it is empty if that had other centres.
    Tally assign(const Matrix<T>& centres, const std::vector<Label>& live,
                 const Vector<double>& drift, bool with_gaps = false);

    /// Takes all labels away, so that the next tally is that of whole clusters.
    void forget_labels() { has_labels_ = false; }

    [[nodiscard]] const Rows<Label>& labels() const { return labels_; }
    [[nodiscard]] const Vector<T>& origin() const { return plan_.origin; }

private:
    Source<T>& x_;
    SearchPlan<T> plan_;
    Rows<Label> labels_;
    Rows<float> bounds_;
    Rows<std::int32_t> codes_;
    bool has_labels_ = false;
    bool quads_failed_ = false;
};

/// The nearest centre of every row, with no state kept.
/// @throws InvalidInput if an entry of x is not finite.
template <Real T>
Rows<Label> nearest_centres(Source<T>& x, const Matrix<T>& centres);

}  // namespace eckart
