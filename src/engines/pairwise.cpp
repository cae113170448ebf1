#include "engines/pairwise.hpp"

#include <atomic>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"

namespace eckart {
namespace {

template <Real T>
struct DistancesPass {
    static constexpr std::string_view name = "distances";
    const Matrix<T>& centres;
    Rows<T> result;

    Finite operator()(const Block<T>& block) const {
        const View<T> out = block.part(result);
        std::atomic<bool> finite = true;
        squared_distances<T>(block, centres, std::same_as<T, float> ? 3e-5 : 1e-12,
                             [&](Range rows, View<T> squares) {
                                 out.slice(rows).eigen() = squares.eigen().cwiseSqrt();
                                 if (!all_finite<T>(squares)) {
                                     finite = false;
                                 }
                             });
        return {finite};
    }
};

}  // namespace

template <Real T>
ExactDistances<T>::ExactDistances(const Block<T>& block, View<const T> centres)
    : block_(block), centres_(centres), squares_(block.is_sparse() ? centres.rows : 0) {
    parallel_for(squares_.size(), grain_for(centres.cols), [&](Range r) {
        squares_.segment(r.begin, r.size()) =
            centres.slice(r).eigen().template cast<double>().rowwise().squaredNorm();
    });
}

template <Real T>
double ExactDistances<T>::to_sparse_row(Index i, Index centre) const {
    const T* c = centres_.row(centre);
    double gain = 0;
    block_.for_entries(i,
                       [&](Index j, double x) { gain += x * (x - 2 * static_cast<double>(c[j])); });
    const double square = squares_[centre] + gain;
    if (!(square < 1e-5 * squares_[centre])) {
        return square;
    }
    // The row is all but the centre, so the sum above has cancelled.
    Vector<T> row(block_.cols);
    block_.copy_row(i, row.data());
    return kernels::squared_distance(row.data(), c, block_.cols);
}

template <Real T>
void squared_distances(const Block<T>& block, const Matrix<T>& centres, double accuracy,
                       const std::function<void(Range rows, View<T> squares)>& take) {
    const Index k = centres.rows();
    const ExactDistances<T> exact(block, view(centres));
    Vector<T> origin = Vector<T>::Zero(centres.cols());
    for (Index c = 0; c < k && !block.is_sparse(); ++c) {
        origin += centres.row(c).transpose() / static_cast<T>(k);
    }
    const Matrix<T> shifted = centres.rowwise() - origin.transpose();
    const Vector<T> centre_squares = shifted.rowwise().squaredNorm();
    const Matrix<T> columns = as_columns(shifted);
    const auto doubtful = static_cast<T>(4 * std::numeric_limits<T>::epsilon() / accuracy);

    const auto finish = [&](Range rows, View<T> product, Matrix<double>& /*side*/) {
        for (Index i = rows.begin; i < rows.end; ++i) {
            T square = 0;
            if (block.is_sparse()) {
                block.for_entries(i, [&](Index /*j*/, T x) { square += x * x; });
            } else {
                square = kernels::squared_distance(block.dense.row(i), origin.data(), block.cols);
            }
            T* out = product.row(i - rows.begin);
            int doubts = 0;
            for (Index c = 0; c < k; ++c) {
                out[c] = square + centre_squares[c] - 2 * out[c];
                doubts += out[c] < doubtful * square ? 1 : 0;
            }
            for (Index c = 0; c < k && doubts > 0; ++c) {
                out[c] = out[c] < doubtful * square ? static_cast<T>(exact(i, c)) : out[c];
            }
        }
        take(rows, product.left(k));
    };
    times<T>(block, block.is_sparse() ? nullptr : origin.data(), view(columns), finish);
}

template <Real T>
Rows<T> distances(Source<T>& x, const Matrix<T>& centres) {
    Rows<T> result = x.template make_rows<T>(centres.rows());
    if (!x.run(DistancesPass<T>{centres, result}).value) {
        refuse_result(x);
    }
    return result;
}

#define ECKART_INSTANTIATE(T)                                                    \
    template class ExactDistances<T>;                                            \
    template void squared_distances(const Block<T>&, const Matrix<T>&, double,   \
                                    const std::function<void(Range, View<T>)>&); \
    template Rows<T> distances(Source<T>&, const Matrix<T>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
