#include "linalg/products.hpp"

#include "linalg/lapack.hpp"

namespace eckart {

template <Real T>
void multiply(In<T> a, In<T> b, View<T> c, Store how) {
    // A large b is copied once for each task, which therefore takes more rows.
    const Index multiple = b.cols > 256 ? 2 * tile_rows : tile_rows;
    if (a.rows < 8 * multiple && b.cols > 4 * a.rows) {
        parallel_for(b.cols, grain_for(a.rows * a.cols / 16, 256),
                     [&](Range r) { kernels::multiply<T>(a, b.columns(r), c.columns(r), how); });
        return;
    }
    parallel_for(a.rows, grain_for(b.rows * b.cols / 16, multiple),
                 [&](Range r) { kernels::multiply<T>(a.slice(r), b, c.slice(r), how); });
}

template <Real T>
void multiply(SparseView<T> a, In<T> b, View<T> c) {
    parallel_for(a.rows, grain_for((1 + a.stored() / a.rows) * b.cols / 4),
                 [&](Range r) { kernels::multiply<T>(a.slice(r), b, c.slice(r)); });
}

template <Real T>
Matrix<double> cross_product(In<T> a, In<T> b) {
    const auto over = [&](Range rows, Range columns) {
        Matrix<double> sum = Matrix<double>::Zero(columns.size(), b.cols);
        Matrix<T> part(columns.size(), b.cols);
        for_pieces(rows, 2048, [&](Range r) {
            kernels::multiply_transposed<T>(a.slice(r).columns(columns), b.slice(r), view(part));
            sum += part.template cast<double>();
        });
        return sum;
    };
    if (a.cols * b.cols <= (1 << 15)) {
        return sum_over(a.rows, grain_for(a.cols * b.cols / 16, 512), [&](Range rows) {
            return over(rows, {0, a.cols});
        });
    }
    Matrix<double> result = allocate<double>(a.cols, b.cols);
    parallel_for(a.cols, 2 * tile_rows, [&](Range columns) {
        result.middleRows(columns.begin, columns.size()) = over({0, a.rows}, columns);
    });
    return result;
}

void orthonormalize(View<double> columns, Index first) {
    const View<double> done = columns.left(first);
    const View<double> rest = columns.columns({first, columns.cols});
    // Cholesky QR squares the condition number; a second round removes what the first leaves.
    for (int round = 0; round < 2; ++round) {
        if (first > 0) {
            const Matrix<double> overlap = cross_product<double>(done, rest);
            multiply<double>(done, view(overlap), rest, Store::subtract);
        }
        const Matrix<double> inverse = inverse_cholesky(cross_product<double>(rest, rest));
        rest.eigen() = product<double>(rest, view(inverse));
    }
}

#define ECKART_INSTANTIATE(T)                              \
    template void multiply(In<T>, In<T>, View<T>, Store);  \
    template void multiply(SparseView<T>, In<T>, View<T>); \
    template Matrix<double> cross_product<T>(In<T>, In<T>);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
