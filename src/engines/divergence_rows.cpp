// W for a fixed H under a beta-divergence, and the divergence that it leaves.

#include "engines/beta_gradient.hpp"

namespace eckart {
namespace {

using namespace beta_gradient;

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

}  // namespace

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

#define ECKART_INSTANTIATE(T)                                                              \
    template Projection<T> project_divergence(Source<T>&, const Matrix<T>&, Index, double, \
                                              Penalty);                                    \
    template double divergence(Source<T>&, const Rows<T>&, const Matrix<T>&, double);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
