#pragma once

// Products of a block, dense or sparse, with thin matrices. Those have a padded() width. A shift
// is subtracted from each dense row before it is multiplied; it is null for none.

#include "data/executor.hpp"
#include "linalg/products.hpp"

namespace eckart {

/// Receives some rows of a product and may change them. It runs on many threads at once, each with
/// its own `side`, a small matrix of sums that it may add to.
template <Real T>
using RowStep = std::function<void(Range rows, View<T> product, Matrix<double>& side)>;

/// Hands (X - shift) v to `step` in pieces, and returns the summed sides, which start as `side`.
template <Real T>
Matrix<double> times(const Block<T>& x, const T* shift, In<T> v, const RowStep<T>& step,
                     const Matrix<double>& side = {});

/// (X - shift)' y.
template <Real T>
Matrix<T> transposed_times(const Block<T>& x, const T* shift, In<T> y);

template <Real T>
struct Sandwich {
    Matrix<T> product;
    Matrix<double> side;

    void merge(const Sandwich& other) {
        product += other.product;
        side += other.side;
    }
};

/// (X - shift)' step((X - shift) v). Tall dense rows serve both products while they are in cache.
template <Real T>
Sandwich<T> sandwich(const Block<T>& x, const T* shift, In<T> v, const RowStep<T>& step,
                     const Matrix<double>& side);

/// Rows as the padded columns that products take.
template <Real T>
Matrix<T> as_columns(const Matrix<T>& rows) {
    return transposed<T>(view(rows), padded<T>(std::max<Index>(rows.rows(), 1)));
}

/// ((x - shift) v + offset) for every row, to the offset's width. An empty shift is none.
/// @throws InvalidInput if an entry of x is not finite.
template <Real T>
Rows<T> affine_map(Source<T>& x, const Vector<T>& shift, const Matrix<T>& v,
                   const Vector<T>& offset);

/// (scores components + offset) for every row: the inverse map of the linear methods.
/// @throws InvalidInput unless the scores are finite, with a column for each component.
template <Real T>
Rows<T> reconstruct(const Data<T>& scores, const Matrix<T>& components, const Vector<T>& offset);

}  // namespace eckart
