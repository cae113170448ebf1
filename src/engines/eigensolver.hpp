#pragma once

#include "engines/driver.hpp"
#include "engines/operators.hpp"
#include "linalg/lapack.hpp"

namespace eckart {

struct KrylovOptions {
    /// The number of eigenpairs wanted.
    Index count = 1;
    /// The columns multiplied at once, a padded() width.
    Index block = 16;
    /// A pair has converged once |A v - value v| <= tol value, or is down to rounding.
    double tol = 1e-6;
    /// Eigenvalues up to this are rounding, and need not converge.
    double negligible = 0;
    Index max_steps = 10000;
    Seed seed = 0;
};

template <Real T>
struct KrylovResult {
    Eigenpairs<T> pairs;
    Outcome outcome;
};

/// The most vectors that top_eigenpairs() holds. The operator must have room for them.
Index krylov_capacity(Index count, Index block);

/// The largest eigenpairs, by block Lanczos with full reorthogonalization and thick restarts (Wu
/// and Simon 2000), among the vectors orthogonal to the columns of `locked`. An eigenvalue
/// repeated more often than the block is wide makes it start again with a wider block.
template <Real T>
KrylovResult<T> top_eigenpairs(const Operator<T>& a, KrylovOptions options,
                               const Matrix<T>& locked = {});

/// The eigenpairs of the operator within the span of some orthonormal columns, or all of its
/// eigenpairs if there are none.
template <Real T>
Eigenpairs<double> rayleigh_ritz(const Operator<T>& a, View<const double> basis = {});

}  // namespace eckart
