#pragma once

#include "core/matrix.hpp"

namespace eckart {

template <Real T>
struct Eigenpairs {
    /// Largest first.
    Vector<double> values;
    /// One per column.
    Matrix<T> vectors;
};

/// All eigenpairs of a symmetric matrix, of which the lower triangle is read.
Eigenpairs<double> eigh(Matrix<double> a);

/// The upper triangular S with S' a S = I, for a positive definite a.
Matrix<double> inverse_cholesky(Matrix<double> a);

/// Solves a x = b in place of b, overwriting a. Returns false unless a is positive definite.
bool solve_positive(View<double> a, double* b);

}  // namespace eckart
