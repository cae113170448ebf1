#include "kernels/rows.hpp"

#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eckart::kernels::HWY_NAMESPACE {

template <class T>
Extremes<T> column_sums(View<const T> x, const T* shift, const double* weights, ColumnSums out) {
    // Few enough rows for the hardware to prefetch them all, and for sums in T to stay accurate.
    const Index run = x.cols * static_cast<Index>(sizeof(T)) > 512 ? 16 : 64;
    auto least = splat<T>(0);
    auto greatest = splat<T>(0);
    for (Index first = 0; first < x.rows; first += run) {
        const Index last = std::min(first + run, x.rows);
        for (Index j = 0; j < x.cols; j += lanes<T>) {
            const Index count = std::min(lanes<T>, x.cols - j);
            const auto origin = load_first(shift + j, count);
            auto sum = splat<T>(0);
            auto square = splat<T>(0);
            for (Index i = first; i < last; ++i) {
                hwy::Prefetch(x.row(i + run) + j);
                const auto value =
                    count == lanes<T> ? load(x.row(i) + j) : load_first(x.row(i) + j, count);
                least = hn::Min(least, value);
                greatest = hn::Max(greatest, value);
                const auto offset = hn::Sub(value, origin);
                const auto scaled = weights == nullptr
                                        ? offset
                                        : hn::Mul(offset, splat(static_cast<T>(weights[i])));
                sum = hn::Add(sum, scaled);
                square = hn::MulAdd(scaled, offset, square);
            }
            T sums[lanes<T>];
            T squares[lanes<T>];
            store(sum, sums);
            store(square, squares);
            for (Index c = 0; c < count; ++c) {
                out.sums[j + c] += sums[c];
                out.squares[j + c] += squares[c];
            }
        }
    }
    return {min_lane(least), max_lane(greatest)};
}
ECKART_BOTH_PRECISIONS(column_sums)

template <class T>
void subtract(View<const T> x, const T* shift, View<T> out) {
    for (Index i = 0; i < x.rows; ++i) {
        Index j = 0;
        for (; j + lanes<T> <= x.cols; j += lanes<T>) {
            store(hn::Sub(load(x.row(i) + j), load(shift + j)), out.row(i) + j);
        }
        if (const Index rest = x.cols - j; rest > 0) {
            store_first(hn::Sub(load_first(x.row(i) + j, rest), load_first(shift + j, rest)),
                        out.row(i) + j, rest);
        }
    }
}
ECKART_BOTH_PRECISIONS(subtract)

/// The sum of (a - b)^2, or of a b.
template <bool Difference, class T>
HWY_INLINE T sum_products(const T* a, const T* b, Index size) {
    const auto add = [](Vec<T> left, Vec<T> right, Vec<T> sum) HWY_ATTR {
        const auto gap = hn::Sub(left, right);
        return Difference ? hn::MulAdd(gap, gap, sum) : hn::MulAdd(left, right, sum);
    };
    constexpr int chains = 4;
    Vec<T> sums[chains] = {splat<T>(0), splat<T>(0), splat<T>(0), splat<T>(0)};
    Index j = 0;
    for (; j + chains * lanes<T> <= size; j += chains * lanes<T>) {
        ECKART_UNROLL
        for (int c = 0; c < chains; ++c) {
            sums[c] = add(load(a + j + c * lanes<T>), load(b + j + c * lanes<T>), sums[c]);
        }
    }
    for (; j < size; j += lanes<T>) {
        sums[0] = add(load_first(a + j, size - j), load_first(b + j, size - j), sums[0]);
    }
    return sum_lanes(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

template <class T>
T distance(const T* a, const T* b, Index size) {
    return sum_products<true>(a, b, size);
}
ECKART_BOTH_PRECISIONS(distance)

template <class T>
T product(const T* a, const T* b, Index size) {
    return sum_products<false>(a, b, size);
}
ECKART_BOTH_PRECISIONS(product)

template <class T>
double norm(const T* x, Index size) {
    if constexpr (std::is_same_v<T, double>) {
        return sum_products<false>(x, x, size);
    } else {
        double sum = 0;
        double wide[256];
        for (Index first = 0; first < size; first += std::ssize(wide)) {
            const Index count = std::min(size - first, std::ssize(wide));
            std::copy(x + first, x + first + count, wide);
            sum += sum_products<false>(wide, wide, count);
        }
        return sum;
    }
}
ECKART_BOTH_PRECISIONS(norm)

template <class T>
void add(const T* HWY_RESTRICT x, const T* HWY_RESTRICT shift, double weight, Index size,
         double* HWY_RESTRICT sum) {
    for (Index j = 0; j < size; ++j) {
        sum[j] += weight * (static_cast<double>(x[j]) - static_cast<double>(shift[j]));
    }
}
ECKART_BOTH_PRECISIONS(add)

}  // namespace eckart::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eckart::kernels {

HWY_EXPORT(column_sums_both);
HWY_EXPORT(subtract_both);
HWY_EXPORT(distance_both);
HWY_EXPORT(product_both);
HWY_EXPORT(norm_both);
HWY_EXPORT(add_both);

template <Real T>
Extremes<T> add_column_sums(View<const T> x, const T* shift, const double* weights,
                            ColumnSums out) {
    return ECKART_DISPATCH(column_sums, T)(x, shift, weights, out);
}

template <Real T>
void subtract_row(In<T> x, const T* shift, View<T> out) {
    ECKART_DISPATCH(subtract, T)(x, shift, out);
}

template <Real T>
T squared_distance(const T* a, const T* b, Index size) {
    return ECKART_DISPATCH(distance, T)(a, b, size);
}

template <Real T>
double squared_norm(const T* x, Index size) {
    return ECKART_DISPATCH(norm, T)(x, size);
}

template <Real T>
T dot(const T* a, const T* b, Index size) {
    return ECKART_DISPATCH(product, T)(a, b, size);
}

template <Real T>
void add_row(const T* x, const T* shift, double weight, Index size, double* sum) {
    ECKART_DISPATCH(add, T)(x, shift, weight, size, sum);
}

#define ECKART_INSTANTIATE(T)                                                                 \
    template Extremes<T> add_column_sums(View<const T>, const T*, const double*, ColumnSums); \
    template void subtract_row(In<T>, const T*, View<T>);                                     \
    template T squared_distance(const T*, const T*, Index);                                   \
    template double squared_norm(const T*, Index);                                            \
    template T dot(const T*, const T*, Index);                                                \
    template void add_row(const T*, const T*, double, Index, double*);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart::kernels
#endif
