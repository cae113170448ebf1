// The alternating engine for the squared loss: one pass gives W, X' W and W' W, which give H.

#include "engines/alternating.hpp"
#include "engines/block_products.hpp"

namespace eckart {
namespace {

template <Real T>
Matrix<double> gram_of(const Matrix<T>& h, Index k) {
    return cross_product<T>(view(h).left(k), view(h)).leftCols(k);
}

/// now + weight (now - last), held at zero.
template <Real T>
void extrapolate(In<T> now, In<T> last, double weight, View<T> out) {
    out.eigen() = (now.eigen() + static_cast<T>(weight) * (now.eigen() - last.eigen())).cwiseMax(0);
}

/// The most sweeps of coordinate descent for each product. It does not depend on what a product
/// costs, so that dense and sparse data take the same steps.
constexpr Index sweeps = 4;

template <Real T>
void update(const Nnls<T>& nnls, View<T> rows, In<T> products, bool lee_seung, T floor) {
    if (lee_seung) {
        nnls.multiply(rows, products, floor);
    } else {
        nnls.improve(rows, products, sweeps);
    }
}

template <Real T>
struct UpdatePass {
    static constexpr std::string_view name = "least_squares_update";
    const Matrix<T>& h;
    const Matrix<double>& gram;
    Penalty penalty;
    bool lee_seung;
    double momentum;
    T floor;
    Rows<T> w;

    /// Weighted, and for W carried on by the momentum: X' W, and beside it W' W above sum(W).
    Sandwich<T> operator()(const Block<T>& block) const {
        const Index k = gram.rows();
        const Nnls<T> nnls(gram, penalty);
        const View<T> all = block.part(w);
        const auto step = [&](Range rows, View<T> product, Matrix<double>& sums) {
            const View<T> now = all.slice(rows);
            Matrix<T> ahead = now.eigen();
            update(nnls, now, product, lee_seung, floor);
            extrapolate<T>(now, view(ahead), momentum, view(ahead));
            product.eigen() = ahead;
            for (Index i = 0; i < rows.size() && block.weights != nullptr; ++i) {
                product.eigen().row(i) *= static_cast<T>(block.weights[rows.begin + i]);
            }
            Matrix<T> squares(k, h.cols());
            kernels::multiply_transposed<T>(view(ahead).left(k), product, view(squares));
            sums.topRows(k) += squares.template cast<double>();
            sums(k, 0) += penalty.l1 > 0 ? product.eigen().sum() : 0;
        };
        return sandwich<T>(block, nullptr, view(h), step, Matrix<double>::Zero(k + 1, h.cols()));
    }
};

template <Real T>
struct ProjectPass {
    static constexpr std::string_view name = "least_squares_projection";
    const Matrix<T>& h;
    const Matrix<double>& gram;
    Penalty penalty;
    Rows<T> w;

    /// Weighted sums of |x - w H|^2 and of |x|^2.
    Sum<Matrix<double>> operator()(const Block<T>& block) const {
        const Index k = gram.rows();
        const Nnls<T> nnls(gram, penalty);
        const View<T> out = block.part(w);
        const auto step = [&](Range rows, View<T> product, Matrix<double>& sums) {
            Matrix<T> found(rows.size(), h.cols());
            nnls.solve(view(found), product);
            out.slice(rows).eigen() = found.leftCols(k);
            const Matrix<double> exact = found.leftCols(k).template cast<double>();
            Matrix<double> image(rows.size(), k);
            kernels::multiply<double>(view(exact), view(gram), view(image));
            for (Index i = 0; i < rows.size(); ++i) {
                const double square = block.square(rows.begin + i);
                const auto p = product.eigen().row(i).head(k).template cast<double>();
                const double weight = block.weight(rows.begin + i);
                sums(0, 0) += weight * (square + exact.row(i).dot(image.row(i) - 2 * p));
                sums(0, 1) += weight * square;
            }
        };
        return {times<T>(block, nullptr, view(h), step, Matrix<double>::Zero(1, 2))};
    }
};

/// Gives each part that has died a random direction, which some rows' residuals will lean along.
template <Real T>
Index revive(Matrix<T>& h, const Matrix<double>& w_gram, const Matrix<double>& h_gram,
             Random& random) {
    const Index k = h_gram.rows();
    const double size = std::sqrt(h_gram.trace() / static_cast<double>(k * h.rows()));
    Index revived = 0;
    for (Index c = 0; c < k; ++c) {
        if (w_gram(c, c) == 0 || h_gram(c, c) == 0) {
            std::ranges::generate(
                h.col(c), [&] { return static_cast<T>(size * std::max(random.normal(), 0.0)); });
            ++revived;
        }
    }
    return revived;
}

}  // namespace

template <Real T>
Outcome fit_least_squares(Source<T>& x, const Moments& moments, Factors<T>& factors,
                          const Objective& objective, const AlternatingOptions& options) {
    const Index k = factors.k;
    const double energy = moments.energy();
    const auto floor = static_cast<T>(relative_floor * factor_scale(moments, k));
    // The loss is a difference of large terms, and a perfect fit is approached without end.
    const double noise = energy * std::max<double>(std::numeric_limits<T>::epsilon() / 4,
                                                   options.tol * options.tol / 100);
    Matrix<T>& h = factors.h;
    Matrix<T> ahead = h;
    Momentum momentum(!options.lee_seung);
    double weight = 0;
    LossWindow window;
    Random random(options.seed, -1);
    // A penalty may well prefer a part to be dead.
    Index revivals =
        objective.on_w.is_none() && objective.on_h.is_none() && !options.lee_seung ? 3 * k : 0;
    Matrix<double> ahead_gram = gram_of(ahead, k);

    return iterate("factorizing", options.max_iter, [&] {
        const Sandwich<T> sums = x.run(UpdatePass<T>{ahead, ahead_gram, objective.on_w,
                                                     options.lee_seung, weight, floor, factors.w});
        const Matrix<double> w_gram = sums.side.topLeftCorner(k, k);
        const Nnls<T> nnls(w_gram, objective.on_h);
        // Rows of H H', then H . X' W and sum(H).
        const Matrix<double> of_h = sum_over(h.rows(), grain_for(k * k / 4, 64), [&](Range range) {
            Matrix<double> part = Matrix<double>::Zero(k + 1, h.cols());
            Matrix<T> squares(k, h.cols());
            for_pieces(range, 128, [&](Range rows) {
                const View<T> now = view(ahead).slice(rows);
                const View<const T> p = view(sums.product).slice(rows);
                update(nnls, now, p, options.lee_seung, floor);
                kernels::multiply_transposed<T>(now.left(k), now, view(squares));
                part.topRows(k) += squares.template cast<double>();
                part(k, 0) += now.eigen().cwiseProduct(p.eigen()).template cast<double>().sum();
                part(k, 1) += objective.on_h.l1 > 0 ? now.eigen().sum() : 0;
            });
            return part;
        });
        const Matrix<double> h_gram = of_h.topLeftCorner(k, k);
        const double loss = (energy + w_gram.cwiseProduct(h_gram).sum()) / 2 - of_h(k, 0) +
                            objective.on_w.of(sums.side(k, 0), w_gram.trace()) +
                            objective.on_h.of(of_h(k, 1), h_gram.trace());
        weight = momentum.next(loss, noise);
        h.swap(ahead);
        ahead_gram = sum_over(h.rows(), grain_for(k * k / 4, 512), [&](Range rows) {
            const View<T> out = view(ahead).slice(rows);
            extrapolate<T>(view(h).slice(rows), out, weight, out);
            return Matrix<double>(cross_product<T>(out.left(k), out).leftCols(k));
        });
        if (const Index revived = revivals > 0 ? revive(ahead, w_gram, h_gram, random) : 0) {
            revivals -= revived;
            ahead_gram = gram_of(ahead, k);
        }
        return window.step(loss, options.tol, noise);
    });
}

template <Real T>
Projection<T> project_least_squares(Source<T>& x, const Matrix<T>& h, Index k, Penalty penalty) {
    const Matrix<double> gram = gram_of<double>(h.template cast<double>(), k);
    const Rows<T> w = x.template make_rows<T>(k);
    const Matrix<double> sums = x.run(ProjectPass<T>{h, gram, penalty, w}).value;
    const bool has_cancelled = sums(0, 0) < (std::same_as<T, float> ? 1e-3 : 1e-9) * sums(0, 1);
    return {w, has_cancelled ? divergence(x, w, h, 2) : sums(0, 0) / 2};
}

#define ECKART_INSTANTIATE(T)                                                                     \
    template Outcome fit_least_squares(Source<T>&, const Moments&, Factors<T>&, const Objective&, \
                                       const AlternatingOptions&);                                \
    template Projection<T> project_least_squares(Source<T>&, const Matrix<T>&, Index, Penalty);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
