#pragma once

#include "core/sparse.hpp"

namespace eckart::kernels {

/// Minimize w G w' / 2 - w (p - l1)' over w >= 0, for many rows p.
template <Real T>
struct Quadratic {
    /// G with each row divided by its diagonal entry, square and of padded() width. Rows with a
    /// zero diagonal are zero, and leave their coordinate as it is.
    View<const T> scaled_gram;
    const T* diagonal = nullptr;
    Index size = 0;
    T l1 = 0;
};

/// When a row's sweeps end. Moves are measured in the norm that G's diagonal gives.
struct SweepLimits {
    Index sweeps = 1;
    /// A move below this fraction of the first sweep's, or below this of the row's own size.
    double of_first = 0;
    double of_size = 0;
};

/// Cyclic coordinate descent from the rows of w, one to a vector lane, each independent of the
/// others. If given, unfinished[i] says whether row i ran out of sweeps.
template <Real T>
void descend_rows(View<T> w, In<T> p, const Quadratic<T>& problem, SweepLimits limits,
                  std::uint8_t* unfinished = nullptr);

/// For each row, out = sum over its entries of x / y h_j, where y = w . h_j; entries with y = 0
/// are passed over. Each term is multiplied by column_weights[j] if those are given. If given,
/// logs[i] receives the sum of x ln(x / y) - x. All widths are padded().
template <Real T>
void poisson_ratios(SparseView<T> x, In<T> w, In<T> h, const double* column_weights, View<T> out,
                    double* logs);

/// Replaces y by x y^(beta - 2), and writes y^(beta - 1) to `powers` unless beta is 1. Returns the
/// beta-divergence of y from x if that is wanted. Entries with y = 0 give zeros.
template <Real T>
double beta_ratios(const T* x, T* y, T* powers, Index size, double beta, bool with_loss);

/// The parts of a multiplicative update that all rows share.
template <Real T>
struct Multiplier {
    T l1 = 0;
    T l2 = 0;
    T exponent = 1;
    /// Entries stay above this, for a zero never recovers.
    T floor = 0;
    /// An entry that ought to double is raised to at least this share of its row's greatest, and
    /// one that ought to grow less in proportion. From near zero it would take hundreds of steps.
    T lift = 0;
};

/// w *= (gain / (loss + l1 + l2 w))^exponent. Rows of `gain` and `loss` are padded(), and a
/// `loss` with a zero stride serves all rows.
template <Real T>
void multiply_by_ratio(View<T> w, In<T> gain, In<T> loss, const Multiplier<T>& rule);

/// Moves w on by `momentum` times its way from `last`, and leaves its former value in `last`. A
/// falling entry falls by a ratio, and so stays positive.
template <Real T>
void coast(View<T> w, View<T> last, T momentum);

}  // namespace eckart::kernels
