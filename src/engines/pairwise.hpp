#pragma once

#include "data/executor.hpp"
#include "kernels/rows.hpp"

namespace eckart {

/// Squared distances from the rows of a block to some centres, one at a time and without
/// cancellation. These decide whatever a faster route leaves in doubt.
template <Real T>
class ExactDistances {
public:
    ExactDistances(const Block<T>& block, View<const T> centres);

    double operator()(Index i, Index centre) const {
        if (block_.is_sparse()) {
            return to_sparse_row(i, centre);
        }
        const T* x = block_.dense.row(i);
        const T* c = centres_.row(centre);
        if (block_.cols > 8) {
            return kernels::squared_distance(x, c, block_.cols);
        }
        T sum = 0;
        for (Index j = 0; j < block_.cols; ++j) {
            sum += (x[j] - c[j]) * (x[j] - c[j]);
        }
        return sum;
    }

    /// Held for sparse blocks only.
    [[nodiscard]] double centre_square(Index centre) const { return squares_[centre]; }

private:
    [[nodiscard]] double to_sparse_row(Index i, Index centre) const;

    const Block<T>& block_;
    View<const T> centres_;
    Vector<double> squares_;
};

/// Hands `take` the squared distances from pieces of the block to all centres, on many threads.
/// They come from a product, except where that cancels so far as to leave a relative error above
/// `accuracy`.
template <Real T>
void squared_distances(const Block<T>& block, const Matrix<T>& centres, double accuracy,
                       const std::function<void(Range rows, View<T> squares)>& take);

/// The same from some of the block's own rows to all of them, one of those to a row of the result.
template <Real T>
Matrix<T> squared_distances_from(const Block<T>& block, const std::vector<Index>& rows,
                                 double accuracy);

/// The distance from every row to every centre.
/// @throws InvalidInput if an entry of x is not finite.
template <Real T>
Rows<T> distances(Source<T>& x, const Matrix<T>& centres);

}  // namespace eckart
