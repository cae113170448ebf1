#pragma once

#include "core/sparse.hpp"

namespace eckart {

enum class Store { assign, add, subtract };

}  // namespace eckart

namespace eckart::kernels {

/// c = a b, or c += a b, or c -= a b. Fastest when b's width is padded().
template <Real T>
void multiply(In<T> a, In<T> b, View<T> c, Store how = Store::assign);

/// The same with the transpose of a.
template <Real T>
void multiply_transposed(In<T> a, In<T> b, View<T> c, Store how = Store::assign);

/// c = a b, where b and c have a padded() width.
template <Real T>
void multiply(SparseView<T> a, In<T> b, View<T> c);

/// c = (scale a) b in single precision, where b and c have a padded() width.
template <Real T>
void multiply_in_float(SparseView<T> a, T scale, View<const float> b, View<float> c);

}  // namespace eckart::kernels
