#include "kernels/products.hpp"

#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eckart::kernels::HWY_NAMESPACE {

constexpr int widest = has_32_registers ? 4 : 2;

/// One panel of at most `Width` vectors of columns. b's rows hold whole vectors.
template <class T, int Width, bool Transposed>
HWY_NOINLINE void multiply_panel(View<const T> a, View<const T> b, View<T> c, Store how) {
    constexpr int height = has_32_registers && Width < 4 ? 8 : 6;
    const auto sign = splat<T>(how == Store::subtract ? -1 : 1);
    for (Index first = 0; first < c.rows; first += height) {
        const T* rows[height];
        ECKART_UNROLL
        for (int r = 0; r < height; ++r) {
            const Index i = std::min(first + r, c.rows - 1);
            rows[r] = Transposed ? a.data + i : a.row(i);
        }
        Tile<Reals<T>, height, Width> tile;
        if constexpr (Transposed) {
            // Down a column of a, each step is a new cache line that the hardware does not foresee.
            tile.template multiply<true>(rows, a.stride, b.data, b.stride, b.rows,
                                         rows[0] + 3 * padded<T>(1), a.stride * sizeof(T));
        } else {
            // Short rows end before the hardware starts to fetch them, so the next tile's are asked
            // for.
            const Index step =
                height * a.stride * static_cast<Index>(sizeof(T)) / std::max<Index>(b.rows, 1);
            tile.template multiply<true>(rows, 1, b.data, b.stride, b.rows, a.row(first + height),
                                         step <= 128 ? step : 0);
        }
        ECKART_UNROLL
        for (int r = 0; r < height; ++r) {
            if (first + r < c.rows) {
                ECKART_UNROLL
                for (int v = 0; v < Width; ++v) {
                    T* out = c.row(first + r) + v * lanes<T>;
                    const Index count = v + 1 < Width ? lanes<T> : c.cols - v * lanes<T>;
                    auto value = tile.sums[r][v];
                    if (how != Store::assign) {
                        value = hn::MulAdd(sign, value,
                                           count == lanes<T> ? load(out) : load_first(out, count));
                    }
                    store_first(value, out, count);
                }
            }
        }
    }
}

template <class T, int Width = widest>
void multiply_narrow(View<const T> a, bool transposed, View<const T> b, View<T> c, Store how) {
    if constexpr (Width > 1) {
        if (c.cols <= (Width - 1) * lanes<T>) {
            return multiply_narrow<T, Width - 1>(a, transposed, b, c, how);
        }
    }
    if (transposed) {
        multiply_panel<T, Width, true>(a, b, c, how);
    } else {
        multiply_panel<T, Width, false>(a, b, c, how);
    }
}

template <class T>
void multiply_dense(View<const T> a, bool transposed, View<const T> b, View<T> c, Store how) {
    constexpr Index panel = widest * lanes<T>;
    constexpr Index copy_depth = 256;
    // A panel of b is copied if it ends in part of a vector, or if its rows lie far apart.
    const bool in_place = b.cols % lanes<T> == 0 && (b.stride <= 8 * panel || c.rows <= 16);
    // Sized so that b's slice stays in L2, and so that no float sum runs long.
    const Index step = in_place && !transposed ? 1024 : copy_depth;
    alignas(64) T copy[copy_depth * panel];
    for (Index from = 0; from < std::max<Index>(b.rows, 1); from += step) {
        const Range depth{from, std::min(from + step, b.rows)};
        const View<const T> left = transposed ? a.slice(depth) : a.columns(depth);
        for (Index j = 0; j < b.cols; j += panel) {
            const Range columns{j, std::min(j + panel, b.cols)};
            View<const T> right = b.slice(depth).columns(columns);
            if (!in_place) {
                const Index width = round_up(right.cols, lanes<T>);
                for (Index p = 0; p < right.rows; ++p) {
                    for (Index v = 0; v < width; v += lanes<T>) {
                        store(load_first(right.row(p) + v, right.cols - v), copy + p * width + v);
                    }
                }
                right = {copy, right.rows, width, width};
            }
            multiply_narrow(left, transposed, right, c.columns(columns),
                            how == Store::assign && from > 0 ? Store::add : how);
        }
    }
}
ECKART_BOTH_PRECISIONS(multiply_dense)

template <class A, class T, int Width>
HWY_NOINLINE void gather_panel(SparseView<A> a, A scale, View<const T> b, View<T> c) {
    // Long rows are summed in runs, which keeps single precision accurate.
    constexpr Index run = 2048;
    // Entries go to separate sums in turn, or each would wait for the last.
    constexpr int chains = Width == 1 ? 4 : Width <= 3 ? 2 : 1;
    const A* HWY_RESTRICT values = a.values;
    const std::int32_t* HWY_RESTRICT columns = a.columns;
    const Index stored_end = a.offsets[a.rows];
    for (Index i = 0; i < a.rows; ++i) {
        Index e = a.offsets[i];
        const Index row_end = a.offsets[i + 1];
        // A mispredicted end of row would otherwise stall on the next row's first loads.
        const std::int32_t* later = columns + std::min<Index>(32, stored_end - row_end);
        do {
            const bool is_first = e == a.offsets[i];
            Vec<T> sums[chains][Width];
            std::fill_n(&sums[0][0], chains * Width, splat<T>(0));
            const auto add = [&](int chain, Index at, A value) HWY_ATTR {
                const T* row = b.row(columns[at]);
                const auto factor =
                    splat(static_cast<T>(std::is_same_v<T, double> ? value : value * scale));
                ECKART_UNROLL
                for (int v = 0; v < Width; ++v) {
                    if (v * lanes<T> * sizeof(T) % 64 == 0) {
                        hwy::Prefetch(b.row(later[at]) + v * lanes<T>);
                    }
                    sums[chain][v] = hn::MulAdd(factor, load(row + v * lanes<T>), sums[chain][v]);
                }
            };
            const Index end = std::min(e + run, row_end);
            for (; e + chains <= end; e += chains) {
                // Among so many scattered loads the hardware loses track of these two streams.
                hwy::Prefetch(values + e + 256);
                hwy::Prefetch(columns + e + 256);
                ECKART_UNROLL
                for (int chain = 0; chain < chains; ++chain) {
                    add(chain, e + chain, values[e + chain]);
                }
            }
            // The last few entries are taken without a branch: one past the end counts as zero.
            if (end > a.offsets[i]) {
                ECKART_UNROLL
                for (int chain = 0; chain < chains - 1; ++chain) {
                    const Index at = std::min(e + chain, end - 1);
                    add(chain, at, values[at] * static_cast<A>(e + chain < end));
                }
            }
            e = end;
            ECKART_UNROLL
            for (int v = 0; v < Width; ++v) {
                T* out = c.row(i) + v * lanes<T>;
                auto total = is_first ? splat<T>(0) : load(out);
                ECKART_UNROLL
                for (int chain = 0; chain < chains; ++chain) {
                    total = hn::Add(total, sums[chain][v]);
                }
                store(total, out);
            }
        } while (e < row_end);
    }
}

template <class A, class T, int Width = 8>
void gather_rows(SparseView<A> a, A scale, View<const T> b, View<T> c) {
    Index j = 0;
    for (; j + Width * lanes<T> <= b.cols; j += Width * lanes<T>) {
        const Range columns{j, j + Width * lanes<T>};
        gather_panel<A, T, Width>(a, scale, b.columns(columns), c.columns(columns));
    }
    if constexpr (Width > 1) {
        const Range rest{j, b.cols};
        gather_rows<A, T, (Width > 4 ? Width - 2 : Width - 1)>(a, scale, b.columns(rest),
                                                               c.columns(rest));
    }
}

template <class T>
void multiply_sparse(SparseView<T> a, View<const T> b, View<T> c) {
    gather_rows<T, T>(a, 1, b, c);
}
ECKART_BOTH_PRECISIONS(multiply_sparse)

template <class T>
void multiply_sparse_in_float(SparseView<T> a, T scale, View<const float> b, View<float> c) {
    gather_rows<T, float>(a, scale, b, c);
}
ECKART_BOTH_PRECISIONS(multiply_sparse_in_float)

}  // namespace eckart::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eckart::kernels {

HWY_EXPORT(multiply_dense_both);
HWY_EXPORT(multiply_sparse_both);
HWY_EXPORT(multiply_sparse_in_float_both);

template <Real T>
void multiply(In<T> a, In<T> b, View<T> c, Store how) {
    ECKART_DISPATCH(multiply_dense, T)(a, false, b, c, how);
}

template <Real T>
void multiply_transposed(In<T> a, In<T> b, View<T> c, Store how) {
    ECKART_DISPATCH(multiply_dense, T)(a, true, b, c, how);
}

template <Real T>
void multiply(SparseView<T> a, In<T> b, View<T> c) {
    ECKART_DISPATCH(multiply_sparse, T)(a, b, c);
}

template <Real T>
void multiply_in_float(SparseView<T> a, T scale, View<const float> b, View<float> c) {
    ECKART_DISPATCH(multiply_sparse_in_float, T)(a, scale, b, c);
}

#define ECKART_INSTANTIATE(T)                                        \
    template void multiply(In<T>, In<T>, View<T>, Store);            \
    template void multiply_transposed(In<T>, In<T>, View<T>, Store); \
    template void multiply(SparseView<T>, In<T>, View<T>);           \
    template void multiply_in_float(SparseView<T>, T, View<const float>, View<float>);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart::kernels
#endif
