#pragma once

#include "core/matrix.hpp"

namespace eckart::kernels {

/// Running sums for each column, about a shift.
struct ColumnSums {
    double* sums = nullptr;
    double* squares = nullptr;
};

template <Real T>
struct Extremes {
    T least = 0;
    T greatest = 0;
};

/// Adds w (x - shift) and w (x - shift)^2 over the rows, and returns the extremes of x and zero.
/// A value that is not finite makes its column's sums so, whatever its weight.
template <Real T>
Extremes<T> add_column_sums(View<const T> x, const T* shift, const double* weights, ColumnSums out);

/// out = x - shift, row by row.
template <Real T>
void subtract_row(In<T> x, const T* shift, View<T> out);

/// The squared distance between two rows, from their differences.
template <Real T>
T squared_distance(const T* a, const T* b, Index size);

/// The squared norm of a row, summed in double.
template <Real T>
double squared_norm(const T* x, Index size);

template <Real T>
T dot(const T* a, const T* b, Index size);

/// sum += weight (x - shift), in double.
template <Real T>
void add_row(const T* x, const T* shift, double weight, Index size, double* sum);

}  // namespace eckart::kernels
