// The alternating engine for beta-divergences, by the multiplicative updates of Fevotte and Idier
// (2011). W H is formed a few rows at a time, or for sparse Poisson data at the stored entries.

#include <numeric>

#include "engines/alternating.hpp"
#include "engines/block_products.hpp"

namespace eckart {
namespace {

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

template <Real T>
struct UpdateSums {
    /// The parts of the gradient by H. For beta = 1 the loss is one row, for all features.
    Matrix<T> gain;
    Matrix<T> loss;
    /// The objective but for H's penalty, before W was updated.
    double objective = 0;

    void merge(const UpdateSums& other) {
        gain += other.gain;
        loss += other.loss;
        objective += other.objective;
    }
};

template <Real T>
struct UpdatePass {
    static constexpr std::string_view name = "divergence_update";
    const Matrix<T>& h;
    Index k;
    double beta;
    Penalty penalty;
    double floor;
    T momentum;
    Rows<T> w;
    /// W before the last update. It has no rows if there is no momentum.
    Rows<T> last_w;

    UpdateSums<T> operator()(const Block<T>& block) const {
        const Basis<T> basis(block, h, k, beta);
        const View<T> all = block.part(w);
        const View<T> last = block.part(last_w);
        const Index features = basis.at_entries ? 0 : block.cols;
        const auto over = [&](Range range) {
            UpdateSums<T> sums{Matrix<T>::Zero(features, h.cols()),
                               Matrix<T>::Zero(beta == 1 ? 1 : features, h.cols())};
            Gradient<T> gradient(block, basis);
            Matrix<T> weighted;
            for_pieces(range, chunk_rows, [&](Range rows) {
                const View<T> now = all.slice(rows);
                const auto row_of = [&](Index r) { return rows.begin + r; };
                sums.objective += gradient.compare(now, row_of, true);
                for (Index r = 0; r < now.rows && !penalty.is_none(); ++r) {
                    const auto row = now.eigen().row(r);
                    sums.objective +=
                        block.weight(row_of(r)) * penalty.of(row.sum(), row.squaredNorm());
                }
                gradient.update(now, multiplier<T>(beta, penalty, floor, momentum));
                if (last.rows > 0) {
                    kernels::coast(now, last.slice(rows), momentum);
                }
                weighted = now.eigen();
                for (Index r = 0; r < now.rows && block.weights != nullptr; ++r) {
                    weighted.row(r) *= static_cast<T>(block.weight(row_of(r)));
                }
                if (!basis.at_entries) {
                    gradient.compare(now, row_of, false);
                    kernels::multiply_transposed<T>(gradient.ratios(), view(weighted),
                                                    view(sums.gain), Store::add);
                }
                if (beta == 1) {
                    sums.loss += column_sums<T>(view(weighted));
                } else {
                    kernels::multiply_transposed<T>(gradient.powers(), view(weighted),
                                                    view(sums.loss), Store::add);
                }
            });
            return sums;
        };
        UpdateSums<T> sums = reduce(block.rows, grain_for(block.row_cost() * k / 4, 2 * chunk_rows),
                                    over, merge_stats);
        if (basis.at_entries) {
            const SparseView<T> columns = columns_of(block);
            sums.gain = allocate<T>(block.cols, h.cols());
            parallel_for(
                block.cols, grain_for(8 + 4 * block.stored() / block.cols), [&](Range some) {
                    kernels::poisson_ratios<T>(columns.slice(some), view(h).slice(some), all,
                                               block.weights, view(sums.gain).slice(some), nullptr);
                });
        }
        return sums;
    }
};

/// Solves for a few rows of W, each with a momentum and an end of its own, so that a row's result
/// does not depend on its neighbours.
template <Real T>
class RowSolver {
public:
    RowSolver(const Block<T>& block, const Basis<T>& basis, Penalty penalty)
        : block_(block),
          basis_(basis),
          gradient_(block, basis),
          penalty_(penalty),
          now_(chunk_rows, basis.h.cols()),
          last_(now_),
          before_(now_) {}

    /// Returns how many rows reached the limit on steps.
    Index solve(Range rows, View<T> out) {
        start(rows, out);
        for (Index step = 0; step < most_steps && !active_.empty(); ++step) {
            poll_cancellation();
            const View<T> now = view(now_).top(std::ssize(active_));
            before_.topRows(now.rows) = now.eigen();
            gradient_.compare(
                now, [&](Index r) { return active_[r].row; }, false);
            gradient_.update(now, multiplier<T>(basis_.beta, penalty_, 0,
                                                std::exp2(-static_cast<double>(step) / 8)));
            // Finished rows leave, and the rest close up.
            Index kept = 0;
            for (Index r = 0; r < now.rows; ++r) {
                if (advance(r, out)) {
                    now_.row(kept) = now_.row(r);
                    last_.row(kept) = last_.row(r);
                    active_[kept++] = active_[r];
                }
            }
            active_.resize(kept);
        }
        return std::ssize(active_);
    }

private:
    static constexpr Index most_steps = 10000;
    static constexpr T tol = std::same_as<T, float> ? 1e-5 : 1e-7;

    struct Active {
        Index row = 0;
        T floor = 0;
        /// Steps since the momentum last started.
        T run = 0;
    };

    /// Equal weights that reproduce each row's sum.
    void start(Range rows, View<T> out) {
        const T total = basis_.sums.sum();
        active_.clear();
        now_.setZero();
        for (Index i = rows.begin; i < rows.end; ++i) {
            double sum = 0;
            block_.for_entries(i, [&](Index /*j*/, double x) { sum += x; });
            out.eigen().row(i).setZero();
            if (sum > 0 && total > 0) {
                const auto share = static_cast<T>(sum / total);
                now_.row(std::ssize(active_)).head(basis_.k).setConstant(share);
                active_.push_back({i, static_cast<T>(relative_floor * share)});
            }
        }
        last_ = now_;
    }

    /// Stores row r after its update and carries it on. Returns whether it is still moving.
    bool advance(Index r, View<T> out) {
        Active& active = active_[r];
        T* now = &now_(r, 0);
        T size = 0;
        T move = 0;
        T agreement = 0;
        bool is_reviving = false;
        for (Index c = 0; c < basis_.k; ++c) {
            const T mass = basis_.sums(0, c);
            const T step = now[c] - before_(r, c);
            is_reviving |= step > T{1e-4} * before_(r, c);
            now[c] = std::max(now[c], active.floor);
            size += mass * now[c];
            move += mass * std::abs(step);
            agreement += mass * step / now[c] * (now[c] - last_(r, c));
            out(active.row, c) = now[c] > 2 * active.floor ? now[c] : 0;
        }
        active.run = agreement > 0 ? active.run + 1 : 0;
        kernels::coast(view(now_).slice({r, r + 1}), view(last_).slice({r, r + 1}),
                       active.run / (active.run + 3));
        return is_reviving || move > tol * size;
    }

    const Block<T>& block_;
    const Basis<T>& basis_;
    Gradient<T> gradient_;
    Penalty penalty_;
    std::vector<Active> active_;
    Matrix<T> now_;
    Matrix<T> last_;
    Matrix<T> before_;
};

template <Real T>
struct ProjectPass {
    static constexpr std::string_view name = "divergence_projection";
    const Matrix<T>& h;
    double beta;
    Penalty penalty;
    Rows<T> w;

    Sum<Index> operator()(const Block<T>& block) const {
        const Basis<T> basis(block, h, w.cols(), beta);
        const View<T> out = block.part(w);
        return {sum_over(block.rows, chunk_rows, [&](Range range) {
            RowSolver<T> solver(block, basis, penalty);
            Index unsettled = 0;
            // Sparse rows go singly, so that the rows of H that one needs stay in L1.
            for_pieces(range, basis.at_entries ? 1 : chunk_rows,
                       [&](Range rows) { unsettled += solver.solve(rows, out); });
            return unsettled;
        })};
    }
};

template <Real T>
struct DivergencePass {
    static constexpr std::string_view name = "divergence";
    const Matrix<T>& h;
    double beta;
    Rows<T> w;

    Sum<double> operator()(const Block<T>& block) const {
        const Basis<T> basis(block, h, w.cols(), beta);
        const View<const T> all = block.part(w);
        return {sum_over(block.rows, grain_for(block.row_cost(), chunk_rows), [&](Range range) {
            Gradient<T> gradient(block, basis);
            Matrix<T> wide = Matrix<T>::Zero(chunk_rows, h.cols());
            double total = 0;
            for_pieces(range, chunk_rows, [&](Range rows) {
                wide.topLeftCorner(rows.size(), all.cols) = all.slice(rows).eigen();
                total += gradient.compare(
                    view(wide).top(rows.size()), [&](Index r) { return rows.begin + r; }, true);
            });
            return total;
        })};
    }
};

template <Real T>
struct CopyPass {
    static constexpr std::string_view name = "copy_rows";
    Rows<T> from;
    Rows<T> to;

    void operator()(const Block<T>& block) const {
        block.part(to).eigen() = block.part(from).eigen();
    }
};

}  // namespace

template <Real T>
Outcome fit_divergence(Source<T>& x, const Moments& moments, Factors<T>& factors,
                       const Objective& objective, const AlternatingOptions& options) {
    const Index k = factors.k;
    const double beta = objective.beta;
    const double floor = relative_floor * factor_scale(moments, k);
    Matrix<T>& h = factors.h;
    Matrix<T> last_h;
    Rows<T> last_w;
    if (!options.lee_seung) {
        last_h = h;
        last_w = x.template make_rows<T>(h.cols());
        x.run(CopyPass<T>{factors.w, last_w});
    }
    // A perfect fit is approached without end, so falls are also weighed against the data's size.
    const double size =
        moments.weight * static_cast<double>(x.cols()) * std::pow(moments.mean.mean(), beta);
    const double noise = size * std::max<double>(std::numeric_limits<T>::epsilon() / 4,
                                                 options.tol * options.tol / 100);
    Momentum momentum(!options.lee_seung);
    T weight = 0;
    LossWindow window;
    // These losses have a long tail of small gains, on which momentum keeps moving.
    const double tol = options.tol * (options.lee_seung ? 1 : 4);
    const Outcome outcome = iterate("factorizing", options.max_iter, [&] {
        const UpdateSums<T> sums =
            x.run(UpdatePass<T>{h, k, beta, objective.on_w, floor, weight, factors.w, last_w});
        const double loss =
            sums.objective + (objective.on_h.is_none()
                                  ? 0
                                  : objective.on_h.of(h.template cast<double>().sum(),
                                                      h.template cast<double>().squaredNorm()));
        if (!std::isfinite(loss)) {
            throw InvalidInput(
                "the loss is out of range at this beta_loss; rescale X or use float64");
        }
        weight = static_cast<T>(momentum.next(loss, noise));
        parallel_for(h.rows(), grain_for(4 * h.cols()), [&](Range rows) {
            const View<T> now = view(h).slice(rows);
            kernels::multiply_by_ratio<T>(
                now.left(k), view(sums.gain).slice(rows),
                beta == 1 ? repeated(sums.loss) : view(sums.loss).slice(rows),
                multiplier<T>(beta, objective.on_h, floor, weight));
            if (!options.lee_seung) {
                kernels::coast(now, view(last_h).slice(rows), weight);
            }
        });
        return window.step(loss, tol, noise);
    });
    if (!options.lee_seung) {
        h = std::move(last_h);
    }

    return outcome;
}

template <Real T>
Projection<T> project_divergence(Source<T>& x, const Matrix<T>& h, Index k, double beta,
                                 Penalty penalty) {
    const Rows<T> w = x.template make_rows<T>(k);
    const Index unsettled = x.run(ProjectPass<T>{h, beta, penalty, w}).value;
    return {w, divergence(x, w, h, beta), unsettled};
}

template <Real T>
double divergence(Source<T>& x, const Rows<T>& w, const Matrix<T>& h, double beta) {
    return x.run(DivergencePass<T>{h, beta, w}).value;
}

#define ECKART_INSTANTIATE(T)                                                                  \
    template Outcome fit_divergence(Source<T>&, const Moments&, Factors<T>&, const Objective&, \
                                    const AlternatingOptions&);                                \
    template Projection<T> project_divergence(Source<T>&, const Matrix<T>&, Index, double,     \
                                              Penalty);                                        \
    template double divergence(Source<T>&, const Rows<T>&, const Matrix<T>&, double);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
