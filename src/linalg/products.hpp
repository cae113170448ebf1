#pragma once

#include "core/matrix.hpp"
#include "kernels/products.hpp"

namespace eckart {

/// The rows that one task of a product takes: whole register tiles of every height.
constexpr Index tile_rows = 48;

/// c = a b, or c += a b, or c -= a b, on all threads.
template <Real T>
void multiply(In<T> a, In<T> b, View<T> c, Store how = Store::assign);

/// c = a b on all threads, where b and c have a padded() width.
template <Real T>
void multiply(SparseView<T> a, In<T> b, View<T> c);

template <Real T>
Matrix<T> product(In<T> a, In<T> b) {
    Matrix<T> c = allocate<T>(a.rows, b.cols);
    multiply<T>(a, b, view(c));
    return c;
}

/// The transpose of a, times b. Long sums are taken in double.
template <Real T>
Matrix<double> cross_product(In<T> a, In<T> b);

/// Makes the columns from `first` on orthonormal, and orthogonal to those before, which are so
/// already. Each keeps what the earlier ones do not span. The columns must be independent.
void orthonormalize(View<double> columns, Index first);

}  // namespace eckart
