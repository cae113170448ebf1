#pragma once

#include "kernels/nonnegative.hpp"

namespace eckart {

/// l1 sum(w) + l2 |w|^2 / 2, for each row w of a factor.
struct Penalty {
    double l1 = 0;
    double l2 = 0;

    [[nodiscard]] double of(double sum, double squares) const {
        return l1 * sum + l2 * squares / 2;
    }
    [[nodiscard]] bool is_none() const { return l1 == 0 && l2 == 0; }
};

/// Non-negative least squares for many rows x that share a basis H: it minimizes
/// |x - w H|^2 / 2 + penalty(w) over w >= 0, given only H H' and each p = x H'. Rows of w and p
/// have a padded() width. Threads may share one.
template <Real T>
class Nnls {
public:
    Nnls(const Matrix<double>& gram, Penalty penalty);

    /// A few sweeps of coordinate descent from w: a HALS update with inner iterations.
    void improve(View<T> w, In<T> p, Index sweeps) const;
    /// One Lee-Seung update, which keeps w above `floor`.
    void multiply(View<T> w, In<T> p, T floor) const;
    /// The solution, whatever w held.
    void solve(View<T> w, In<T> p) const;

private:
    [[nodiscard]] kernels::Quadratic<T> problem() const;
    void finish(T* w, const T* p) const;

    Matrix<double> gram_;
    Matrix<T> padded_gram_;
    Matrix<T> scaled_gram_;
    Vector<T> diagonal_;
    double l1_;
};

}  // namespace eckart
