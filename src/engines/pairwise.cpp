#include "engines/pairwise.hpp"

#include <atomic>

#include "engines/block_products.hpp"
#include "engines/checks.hpp"

namespace eckart {
namespace {

struct RowSquares {
    Vector<double> values;
};

template <Real T>
struct DistancesPass {
    static constexpr std::string_view name = "distances";
    const Matrix<T>& centres;
    Rows<T> result;

    Finite operator()(const Block<T>& block) const {
        const View<T> out = block.part(result);
        if (block.rows <= few_rows) {
            const ExactDistances<T> exact(block, view(centres));
            out.eigen() = Matrix<T>::NullaryExpr(out.rows, out.cols, [&](Index i, Index c) {
                return static_cast<T>(std::sqrt(exact(i, c)));
            });
            return {all_finite<T>(out)};
        }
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
        for (Index c = r.begin; c < r.end; ++c) {
            squares_[c] = kernels::squared_norm(centres.row(c), centres.cols);
        }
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
            const T square = block.is_sparse() ? static_cast<T>(block.square(i))
                                               : kernels::squared_distance(
                                                     block.dense.row(i), origin.data(), block.cols);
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
Matrix<T> squared_distances_from(const Block<T>& block, const std::vector<Index>& rows,
                                 double accuracy) {
    const Index count = std::ssize(rows);
    Matrix<T> result = allocate<T>(count, block.rows);
    if (!block.is_sparse()) {
        squared_distances<T>(block, block.dense.eigen()(rows, Eigen::indexing::all), accuracy,
                             [&](Range some, View<T> squares) {
                                 view(result).columns(some).eigen() = squares.eigen().transpose();
                             });
        return result;
    }
    // A sparse row meets only the rows that share a column with it.
    const SparseView<T> columns = columns_of(block);
    const auto& squares = block
                              .template form<RowSquares>([&] {
                                  return RowSquares{Vector<double>::NullaryExpr(
                                      block.rows, [&](Index i) { return block.square(i); })};
                              })
                              .values;
    parallel_for(count, 1, [&](Range one) {
        const Index from = rows[one.begin];
        Vector<double> sums = squares.array() + squares[from];
        block.for_entries(from, [&](Index j, double x) {
            for (Index e = columns.offsets[j]; e < columns.offsets[j + 1]; ++e) {
                sums[columns.columns[e]] -= 2 * x * columns.values[e];
            }
        });
        Matrix<T> point;
        for (Index i = 0; i < block.rows; ++i) {
            if (i != from && sums[i] * accuracy < 1e-15 * squares[from]) {
                point.resize(2, block.cols);
                block.copy_row(from, &point(0, 0));
                block.copy_row(i, &point(1, 0));
                sums[i] = kernels::squared_distance(&point(0, 0), &point(1, 0), block.cols);
            }
        }
        sums[from] = 0;
        result.row(one.begin) = sums.transpose().cast<T>();
    });
    return result;
}

template <Real T>
Rows<T> distances(Source<T>& x, const Matrix<T>& centres) {
    Rows<T> result = x.template make_rows<T>(centres.rows());
    if (!x.run(DistancesPass<T>{centres, result}).value) {
        refuse_result(x);
    }
    return result;
}

#define ECKART_INSTANTIATE(T)                                                                      \
    template class ExactDistances<T>;                                                              \
    template void squared_distances(const Block<T>&, const Matrix<T>&, double,                     \
                                    const std::function<void(Range, View<T>)>&);                   \
    template Matrix<T> squared_distances_from(const Block<T>&, const std::vector<Index>&, double); \
    template Rows<T> distances(Source<T>&, const Matrix<T>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
