#pragma once

// The gradient of a beta-divergence by W, for the multiplicative updates of Fevotte and Idier
// (2011). W H is formed a few rows at a time, or for sparse Poisson data at the stored entries.

#include "engines/alternating.hpp"
#include "engines/block_products.hpp"

namespace eckart::beta_gradient {

constexpr Index chunk_rows = 48;

/// Lifting small entries is no sure descent, so like momentum it is done with a boldness from 0
/// to 1.
template <Real T>
kernels::Multiplier<T> multiplier(double beta, Penalty penalty, double floor, double boldness) {
    const double exponent = beta < 1 ? 1 / (2 - beta) : beta > 2 ? 1 / (beta - 1) : 1;
    return {static_cast<T>(penalty.l1), static_cast<T>(penalty.l2), static_cast<T>(exponent),
            static_cast<T>(floor), static_cast<T>(0.02 * boldness)};
}

template <Real T>
Matrix<T> column_sums(View<const T> m) {
    return sum_over(m.rows, 1024,
                    [&](Range range) {
                        Matrix<double> sums = Matrix<double>::Zero(1, m.cols);
                        for (Index i = range.begin; i < range.end; ++i) {
                            sums += m.eigen().row(i).template cast<double>();
                        }
                        return sums;
                    })
        .template cast<T>();
}

/// One row, as often as it is asked for.
template <Real T>
View<const T> repeated(const Matrix<T>& row) {
    return {row.data(), 1, row.cols(), 0};
}

/// What all threads share of H for one block.
template <Real T>
struct Basis {
    Basis(const Block<T>& block, const Matrix<T>& h, Index k, double beta)
        : h(h),
          k(k),
          beta(beta),
          at_entries(block.is_sparse() && beta == 1),
          sums(column_sums(view(h))) {
        if (!at_entries) {
            by_part = transposed<T>(view(h).left(k), padded<T>(h.rows()));
        }
    }

    const Matrix<T>& h;
    Index k;
    double beta;
    bool at_entries;
    Matrix<T> sums;
    Matrix<T> by_part;
};

/// One thread's room for the two parts of the gradient by W, which is loss() - gain().
template <Real T>
class Gradient {
public:
    Gradient(const Block<T>& block, const Basis<T>& basis)
        : block_(block),
          basis_(basis),
          gain_(chunk_rows, basis.h.cols()),
          loss_(chunk_rows, basis.h.cols()),
          ratios_(chunk_rows, basis.by_part.cols()),
          powers_(basis.beta == 1 ? 0 : chunk_rows, basis.by_part.cols()),
          spread_(block.is_sparse() ? basis.by_part.cols() : 0) {}

    /// Compares w H with the rows row_of(0), row_of(1) and so on. Returns the weighted divergence
    /// if that is wanted.
    template <class RowOf>
    double compare(View<const T> w, RowOf&& row_of, bool with_divergence) {
        count_ = w.rows;
        double total = 0;
        if (basis_.at_entries) {
            std::array<double, chunk_rows> logs{};
            for (Index r = 0, end = 1; r < count_; r = end++) {
                while (end < count_ && row_of(end) == row_of(end - 1) + 1) {
                    ++end;
                }
                kernels::poisson_ratios<T>(block_.sparse.slice({row_of(r), row_of(end - 1) + 1}),
                                           w.slice({r, end}), view(basis_.h), nullptr,
                                           view(gain_).slice({r, end}),
                                           with_divergence ? &logs[r] : nullptr);
            }
            for (Index r = 0; r < count_ && with_divergence; ++r) {
                total +=
                    block_.weight(row_of(r)) * (logs[r] + w.eigen().row(r).dot(basis_.sums.row(0)));
            }
            return total;
        }
        kernels::multiply<T>(w.left(basis_.k), view(basis_.by_part), view(ratios_).top(count_));
        for (Index r = 0; r < count_; ++r) {
            const Index i = row_of(r);
            if (block_.is_sparse()) {
                block_.copy_row(i, spread_.data());
            }
            const double loss =
                kernels::beta_ratios(block_.is_sparse() ? spread_.data() : block_.dense.row(i),
                                     &ratios_(r, 0), view(powers_).row(powers_.rows() > 0 ? r : 0),
                                     block_.cols, basis_.beta, with_divergence);
            total += block_.weight(i) > 0 ? block_.weight(i) * loss : 0;
        }
        return total;
    }

    /// Applies the update to the w that was last compared.
    void update(View<T> w, const kernels::Multiplier<T>& rule) {
        if (!basis_.at_entries) {
            kernels::multiply<T>(ratios(), view(basis_.h), view(gain_).top(count_));
        }
        if (basis_.beta != 1) {
            kernels::multiply<T>(powers(), view(basis_.h), view(loss_).top(count_));
        }
        kernels::multiply_by_ratio<T>(w.left(basis_.k), view(gain_),
                                      basis_.beta == 1 ? repeated(basis_.sums) : view(loss_), rule);
    }

    [[nodiscard]] View<const T> ratios() const {
        return view(ratios_).top(count_).left(block_.cols);
    }
    [[nodiscard]] View<const T> powers() const {
        return view(powers_).top(count_).left(block_.cols);
    }

private:
    const Block<T>& block_;
    const Basis<T>& basis_;
    Matrix<T> gain_;
    Matrix<T> loss_;
    Matrix<T> ratios_;
    Matrix<T> powers_;
    Vector<T> spread_;
    Index count_ = 0;
};

}  // namespace eckart::beta_gradient
