#include "engines/block_products.hpp"

#include "engines/checks.hpp"
#include "kernels/rows.hpp"

namespace eckart {
namespace {

/// Serves parts of a dense block less the shift, through a buffer of its own if there is a shift.
template <Real T>
class Shifted {
public:
    Shifted(const Block<T>& x, const T* shift) : x_(x.dense), shift_(shift) {}

    View<const T> operator()(Range rows, Range columns) {
        const View<const T> part = x_.slice(rows).columns(columns);
        if (shift_ == nullptr) {
            return part;
        }
        if (buffer_.size() < part.rows * part.cols) {
            buffer_.resize(part.rows * part.cols);
        }
        const View<T> copy{buffer_.data(), part.rows, part.cols, part.cols};
        kernels::subtract_row<T>(part, shift_ + columns.begin, copy);
        return copy;
    }

private:
    View<const T> x_;
    const T* shift_;
    Vector<T> buffer_;
};

/// The rows taken at once: enough to pay for a call, and few enough to stay in L2.
template <Real T>
Index chunk_rows(const Block<T>& x, Index width) {
    const Index row_bytes = sizeof(T) * (x.is_sparse() ? width : x.cols + width);
    return std::clamp<Index>((1 << 18) / row_bytes / 64, 1, 4) * 64;
}

template <Real T>
Index grain_rows(const Block<T>& x, Index width) {
    return grain_for(x.row_cost() * width / 16, chunk_rows(x, width));
}

template <Real T>
struct AffineMapPass {
    static constexpr std::string_view name = "affine_map";
    const Vector<T>& shift;
    const Matrix<T>& v;
    const Vector<T>& offset;
    Rows<T> result;

    Finite operator()(const Block<T>& block) const {
        const View<T> out = block.part(result);
        const auto write = [&](Range rows, View<T> product, Matrix<double>& faults) {
            out.slice(rows).eigen() = product.left(out.cols).eigen().rowwise() + offset.transpose();
            faults(0, 0) += all_finite<T>(product) ? 0 : 1;
        };
        const T* origin = shift.size() == 0 ? nullptr : shift.data();
        return {times<T>(block, origin, view(v), write, Matrix<double>::Zero(1, 1))(0, 0) == 0};
    }
};

}  // namespace

template <Real T>
Matrix<double> times(const Block<T>& x, const T* shift, In<T> v, const RowStep<T>& step,
                     const Matrix<double>& side) {
    const Index chunk = std::min(chunk_rows(x, v.cols), x.rows);
    return sum_over(x.rows, grain_rows(x, v.cols), [&](Range range) {
        Matrix<double> sums = side;
        Matrix<T> buffer(chunk, v.cols);
        Shifted<T> shifted(x, shift);
        for_pieces(range, chunk, [&](Range rows) {
            const View<T> product = view(buffer).top(rows.size());
            if (x.is_sparse()) {
                kernels::multiply<T>(x.sparse.slice(rows), v, product);
            } else {
                for_pieces({0, x.cols}, 1024, [&](Range columns) {
                    kernels::multiply<T>(shifted(rows, columns), v.slice(columns), product,
                                         columns.begin == 0 ? Store::assign : Store::add);
                });
            }
            step(rows, product, sums);
        });
        return sums;
    });
}

template <Real T>
Matrix<T> transposed_times(const Block<T>& x, const T* shift, In<T> y) {
    Matrix<T> result = allocate<T>(x.cols, y.cols);
    if (x.is_sparse()) {
        multiply<T>(columns_of(x), y, view(result));
        return result;
    }
    const Index strip = std::clamp<Index>(round_up(x.cols / 16, tile_rows), tile_rows, 960);
    parallel_for(x.cols, strip, [&](Range columns) {
        Shifted<T> shifted(x, shift);
        for_pieces({0, x.rows}, 64, [&](Range rows) {
            kernels::multiply_transposed<T>(shifted(rows, columns), y.slice(rows),
                                            view(result).slice(columns),
                                            rows.begin == 0 ? Store::assign : Store::add);
        });
    });
    return result;
}

template <Real T>
Sandwich<T> sandwich(const Block<T>& x, const T* shift, In<T> v, const RowStep<T>& step,
                     const Matrix<double>& side) {
    if (x.is_sparse() || x.cols > std::max<Index>(x.rows / 4, 64)) {
        Matrix<T> middle = allocate<T>(x.rows, v.cols);
        const auto keep = [&](Range rows, View<T> product, Matrix<double>& sums) {
            step(rows, product, sums);
            view(middle).slice(rows).eigen() = product.eigen();
        };
        Matrix<double> sums = times<T>(x, shift, v, keep, side);
        return {transposed_times<T>(x, shift, view(middle)), std::move(sums)};
    }
    const Index chunk = std::min(chunk_rows(x, v.cols), x.rows);
    const auto over = [&](Range range) {
        Sandwich<double> sums{Matrix<double>::Zero(x.cols, v.cols), side};
        Matrix<T> recent(x.cols, v.cols);
        Matrix<T> buffer(chunk, v.cols);
        Shifted<T> shifted(x, shift);
        for_pieces(range, 64 * chunk, [&](Range run) {
            for_pieces(run, chunk, [&](Range rows) {
                const View<const T> part = shifted(rows, {0, x.cols});
                const View<T> product = view(buffer).top(rows.size());
                kernels::multiply<T>(part, v, product);
                step(rows, product, sums.side);
                kernels::multiply_transposed<T>(
                    part, product, view(recent),
                    rows.begin == run.begin ? Store::assign : Store::add);
            });
            sums.product += recent.template cast<double>();
        });
        return sums;
    };
    // Each piece pays for a sum of its own, so pieces are long.
    const Index grain = round_up(std::clamp<Index>(x.rows / 8, 1, 1024), grain_rows(x, v.cols));
    Sandwich<double> total = reduce(x.rows, grain, over, merge_stats);
    return {total.product.template cast<T>(), std::move(total.side)};
}

template <Real T>
Rows<T> affine_map(Source<T>& x, const Vector<T>& shift, const Matrix<T>& v,
                   const Vector<T>& offset) {
    Rows<T> result = x.template make_rows<T>(offset.size());
    if (!x.run(AffineMapPass<T>{shift, v, offset, result}).value) {
        refuse_result(x);
    }
    return result;
}

template <Real T>
Rows<T> reconstruct(const Data<T>& scores, const Matrix<T>& components, const Vector<T>& offset) {
    check_columns("the matrix of scores", scores.cols(), components.rows());
    Matrix<T> v = Matrix<T>::Zero(components.rows(), padded<T>(components.cols()));
    v.leftCols(components.cols()) = components;
    Source<T> source(scores);
    return affine_map(source, {}, v, offset);
}

#define ECKART_INSTANTIATE(T)                                                          \
    template Matrix<double> times(const Block<T>&, const T*, In<T>, const RowStep<T>&, \
                                  const Matrix<double>&);                              \
    template Matrix<T> transposed_times(const Block<T>&, const T*, In<T>);             \
    template Sandwich<T> sandwich(const Block<T>&, const T*, In<T>, const RowStep<T>&, \
                                  const Matrix<double>&);                              \
    template Rows<T> reconstruct(const Data<T>&, const Matrix<T>&, const Vector<T>&);  \
    template Rows<T> affine_map(Source<T>&, const Vector<T>&, const Matrix<T>&, const Vector<T>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
