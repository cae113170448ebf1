#include "engines/nnls.hpp"

#include "kernels/products.hpp"
#include "linalg/lapack.hpp"

namespace eckart {

template <Real T>
Nnls<T>::Nnls(const Matrix<double>& gram, Penalty penalty) : gram_(gram), l1_(penalty.l1) {
    const Index k = gram.rows();
    const Index width = padded<T>(k);
    gram_.diagonal().array() += penalty.l2;
    padded_gram_.setZero(width, width);
    padded_gram_.topLeftCorner(k, k) = gram_.cast<T>();
    scaled_gram_.setZero(width, width);
    diagonal_.setZero(width);
    for (Index c = 0; c < k; ++c) {
        if (padded_gram_(c, c) >= std::numeric_limits<T>::min()) {
            diagonal_[c] = padded_gram_(c, c);
            scaled_gram_.row(c).head(k) = (gram_.row(c) / gram_(c, c)).template cast<T>();
        }
    }
}

template <Real T>
kernels::Quadratic<T> Nnls<T>::problem() const {
    return {view(scaled_gram_), diagonal_.data(), gram_.rows(), static_cast<T>(l1_)};
}

template <Real T>
void Nnls<T>::improve(View<T> w, In<T> p, Index sweeps) const {
    // Sweeps are cheap beside the product that gave p, until they move little (Gillis and Glineur).

    kernels::descend_rows<T>(w, p, problem(), {.sweeps = sweeps, .of_first = 0.1});
}

template <Real T>
void Nnls<T>::multiply(View<T> w, In<T> p, T floor) const {
    Matrix<T> fitted(w.rows, w.cols);
    kernels::multiply<T>(w, view(padded_gram_), view(fitted));
    kernels::multiply_by_ratio<T>(w.left(gram_.rows()), p, view(fitted),
                                  {.l1 = static_cast<T>(l1_), .floor = floor});
}

template <Real T>
void Nnls<T>::solve(View<T> w, In<T> p) const {
    w.eigen().setZero();
    std::vector<std::uint8_t> unfinished(w.rows);
    const kernels::SweepLimits limits{.sweeps = 200 + 2 * gram_.rows(),
                                      .of_size = std::same_as<T, float> ? 1e-6 : 1e-10};
    kernels::descend_rows<T>(w, p, problem(), limits, unfinished.data());
    for (Index i = 0; i < w.rows; ++i) {
        if (unfinished[i] != 0) {
            poll_cancellation();
            finish(w.row(i), p.row(i));
        }
    }
}

/// Lawson and Hanson's active set method from a feasible w, for bases so nearly dependent that
/// coordinate descent crawls. A slight pull towards the present w keeps each system definite.
template <Real T>
void Nnls<T>::finish(T* w, const T* p) const {
    const Index k = gram_.rows();
    constexpr double pull = std::same_as<T, float> ? 1e-6 : 1e-12;
    Eigen::Map<Vector<T>> result(w, k);
    Vector<double> x = result.template cast<double>();
    const Vector<double> target =
        Eigen::Map<const Vector<T>>(p, k).template cast<double>().array() - l1_;
    std::vector<Index> free;
    for (Index c = 0; c < k; ++c) {
        if (x[c] > 0) {
            free.push_back(c);
        }
    }
    // The method ends in finitely many steps; the limit guards against cycles of rounding.
    for (Index step = 0; step < 10 * k + 10; ++step) {
        Vector<double> descent = target - gram_.lazyProduct(x);
        Matrix<double> system = gram_(free, free);
        system.diagonal() *= 1 + pull;
        Vector<double> move = descent(free);
        if (!free.empty() && !solve_positive(view(system), move.data())) {
            break;
        }
        double length = 1;
        Index blocked = -1;
        for (Index f = 0; f < move.size(); ++f) {
            if (x[free[f]] + length * move[f] < 0) {
                length = x[free[f]] / -move[f];
                blocked = f;
            }
        }
        x(free) = (x(free) + length * move).cwiseMax(0).eval();
        if (blocked >= 0) {
            x[free[blocked]] = 0;
            free.erase(free.begin() + blocked);
            continue;
        }
        descent = target - gram_.lazyProduct(x);
        descent(free).setZero();
        const Vector<double> norms = diagonal_.head(k).template cast<double>().cwiseSqrt();
        Index steepest = 0;
        const double slope =
            (norms.array() > 0).select(descent.cwiseQuotient(norms), 0).maxCoeff(&steepest);
        if (!(slope > pull * x.cwiseProduct(norms).norm())) {
            break;
        }
        free.push_back(steepest);
    }
    result = x.cast<T>();
}

template class Nnls<float>;
template class Nnls<double>;

}  // namespace eckart
