// The alternating engine for beta-divergences: one pass updates W and gives the gradient by H.

#include "engines/beta_gradient.hpp"

namespace eckart {
namespace {

using namespace beta_gradient;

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

#define ECKART_INSTANTIATE(T)                                                                  \
    template Outcome fit_divergence(Source<T>&, const Moments&, Factors<T>&, const Objective&, \
                                    const AlternatingOptions&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
