#include "kernels/nonnegative.hpp"

#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nonnegative.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tile-inl.hpp"
// Needs highway.h before it.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace eckart::kernels::HWY_NAMESPACE {

constexpr int sweep_vectors = has_32_registers ? 4 : 2;
/// Coordinates whose gradients are formed together, which hides the latency of their sums.
constexpr int sweep_height = 4;

/// One sweep over a batch of rows laid out by coordinate. Adds each lane's squared move and size.
template <class T>
HWY_INLINE void sweep(T* w, const T* targets, const Quadratic<T>& problem, const T* is_running,
                      T* moves, T* sizes) {
    constexpr Index batch = sweep_vectors * lanes<T>;
    for (Index c = 0; c < problem.size; c += sweep_height) {
        const T* gram[sweep_height];
        ECKART_UNROLL
        for (int r = 0; r < sweep_height; ++r) {
            gram[r] = problem.scaled_gram.row(c + r);
        }
        Tile<Reals<T>, sweep_height, sweep_vectors> tile;
        tile.multiply(gram, 1, w, batch, problem.size);
        ECKART_UNROLL
        for (int v = 0; v < sweep_vectors; ++v) {
            const Index lane = v * lanes<T>;
            const auto running = hn::Gt(load(is_running + lane), splat<T>(0));
            auto move = load(moves + lane);
            auto size = load(sizes + lane);
            ECKART_UNROLL
            for (int r = 0; r < sweep_height; ++r) {
                const Index at = (c + r) * batch + lane;
                const auto old = load(w + at);
                const auto free = hn::Add(old, hn::Sub(load(targets + at), tile.sums[r][v]));
                const auto next = hn::IfThenElse(running, hn::Max(free, splat<T>(0)), old);
                const auto step = hn::Sub(next, old);
                store(next, w + at);
                ECKART_UNROLL
                for (int later = r + 1; later < sweep_height; ++later) {
                    tile.sums[later][v] =
                        hn::MulAdd(splat(gram[later][c + r]), step, tile.sums[later][v]);
                }
                const auto diagonal = splat(problem.diagonal[c + r]);
                move = hn::MulAdd(hn::Mul(diagonal, step), step, move);
                size = hn::MulAdd(hn::Mul(diagonal, next), next, size);
            }
            store(move, moves + lane);
            store(size, sizes + lane);
        }
    }
}

template <class T>
void descend(View<T> w, View<const T> p, const Quadratic<T>& problem, SweepLimits limits,
             std::uint8_t* unfinished) {
    constexpr Index batch = sweep_vectors * lanes<T>;
    const Index k = problem.size;
    const Index height = round_up(k, sweep_height);
    Matrix<T> room = Matrix<T>::Zero(2 * height, batch);
    T* HWY_RESTRICT values = room.data();
    T* HWY_RESTRICT targets = values + height * batch;
    const auto of_first = static_cast<T>(limits.of_first * limits.of_first);
    const auto of_size = static_cast<T>(limits.of_size * limits.of_size);
    for (Index first = 0; first < w.rows; first += batch) {
        const Index count = std::min(batch, w.rows - first);
        transpose<T>(w.slice({first, first + count}).left(k), {values, k, count, batch});
        transpose<T>(p.slice({first, first + count}).left(k), {targets, k, count, batch});
        for (Index c = 0; c < k; ++c) {
            const T scale = problem.diagonal[c] > 0 ? 1 / problem.diagonal[c] : 0;
            for (Index r = 0; r < batch; ++r) {
                targets[c * batch + r] =
                    r < count ? (targets[c * batch + r] - problem.l1) * scale : 0;
            }
        }
        T is_running[batch];
        T enough[batch];
        for (Index r = 0; r < batch; ++r) {
            is_running[r] = r < count ? 1 : 0;
        }
        for (Index done = 0; done < limits.sweeps; ++done) {
            T moves[batch] = {};
            T sizes[batch] = {};
            sweep(values, targets, problem, is_running, moves, sizes);
            auto any = splat<T>(0);
            for (Index r = 0; r < batch; r += lanes<T>) {
                if (done == 0) {
                    store(hn::Mul(load(moves + r), splat(of_first)), enough + r);
                }
                const auto least =
                    hn::Max(load(enough + r), hn::Mul(load(sizes + r), splat(of_size)));
                const auto running =
                    hn::IfThenElseZero(hn::Gt(load(moves + r), least), splat<T>(1));
                store(running, is_running + r);
                any = hn::Add(any, running);
            }
            if (sum_lanes(any) == 0) {
                break;
            }
        }
        transpose<T>({values, k, count, batch}, w.slice({first, first + count}).left(k));
        for (Index r = 0; r < count && unfinished != nullptr; ++r) {
            unfinished[first + r] = is_running[r] > 0 ? 1 : 0;
        }
    }
}
ECKART_BOTH_PRECISIONS(descend)

/// x / y, or zero where y is.
template <class T>
HWY_INLINE Vec<T> safe_ratio(Vec<T> x, Vec<T> y) {
    return hn::IfThenElseZero(hn::Gt(y, splat<T>(0)), hn::Div(x, y));
}

/// The logarithm, or zero where the value is.
template <class T>
HWY_INLINE Vec<T> safe_log(Vec<T> value) {
    return hn::Log(Tag<T>(), hn::IfThenElse(hn::Gt(value, splat<T>(0)), value, splat<T>(1)));
}

/// With as many vectors as lanes, lane i of the result is the sum of vector i.
template <Index Count, class T>
HWY_INLINE Vec<T> sum_each(const T* vectors) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (Count > 1) {
        const auto low = sum_each<Count / 2>(vectors);
        const auto high = sum_each<Count / 2>(vectors + Count / 2 * lanes<T>);
        return hn::Add(hn::ConcatEven(Tag<T>(), high, low), hn::ConcatOdd(Tag<T>(), high, low));
    }
#endif
    return load(vectors);
}

/// `Width` is the vectors in a row of h, or zero for any number.
template <class T, int Width>
HWY_NOINLINE void poisson_rows(SparseView<T> x, View<const T> w, View<const T> h,
                               const double* column_weights, View<T> out, double* logs) {
    // Entries go in runs: their products first, then one vector division, then their sum.
    constexpr Index run = 64;
    const Index vectors = Width > 0 ? Width : h.cols / lanes<T>;
    const Index last = x.offsets[x.rows] - 1;
    alignas(64) T ratios[run];
    alignas(64) T dots[run * lanes<T>] = {};
    for (Index i = 0; i < x.rows; ++i) {
        const T* HWY_RESTRICT weights = w.row(i);
        T* HWY_RESTRICT sums = out.row(i);
        for (Index v = 0; v < vectors; ++v) {
            store(splat<T>(0), sums + v * lanes<T>);
        }
        auto log_sum = splat<T>(0);
        for (Index first = x.offsets[i]; first < x.offsets[i + 1]; first += run) {
            const Index count = std::min(run, x.offsets[i + 1] - first);
            const std::int32_t* columns = x.columns + first;
            for (Index e = 0; e < count; ++e) {
                const T* later = h.row(x.columns[std::min(first + e + 24, last)]);
                hwy::Prefetch(x.values + first + e + 256);
                hwy::Prefetch(columns + e + 256);
                const T* row = h.row(columns[e]);
                auto dot = splat<T>(0);
                for (Index v = 0; v < vectors; ++v) {
                    if (v * lanes<T> * sizeof(T) % 64 == 0) {
                        hwy::Prefetch(later + v * lanes<T>);
                    }
                    dot = hn::MulAdd(load(weights + v * lanes<T>), load(row + v * lanes<T>), dot);
                }
                store(dot, dots + e * lanes<T>);
            }
            for (Index e = 0; e < count; e += lanes<T>) {
                const auto values = load_first(x.values + first + e, count - e);
                const auto ratio = safe_ratio<T>(values, sum_each<lanes<T>>(dots + e * lanes<T>));
                store(ratio, ratios + e);
                if (logs != nullptr) {
                    log_sum = hn::MulAdd(values, hn::Sub(safe_log<T>(ratio), splat<T>(1)), log_sum);
                }
            }
            for (Index e = 0; e < count && column_weights != nullptr; ++e) {
                ratios[e] *= static_cast<T>(column_weights[columns[e]]);
            }
            constexpr int held = Width > 0 ? Width : std::min<int>(4, padded<T>(1) / lanes<T>);
            for (Index j = 0; j < vectors * lanes<T>; j += held * lanes<T>) {
                Vec<T> part[held];
                std::fill_n(part, held, splat<T>(0));
                for (Index e = 0; e < count; ++e) {
                    const T* row = h.row(columns[e]) + j;
                    ECKART_UNROLL
                    for (int v = 0; v < held; ++v) {
                        part[v] = hn::MulAdd(splat(ratios[e]), load(row + v * lanes<T>), part[v]);
                    }
                }
                ECKART_UNROLL
                for (int v = 0; v < held; ++v) {
                    T* to = sums + j + v * lanes<T>;
                    store(hn::Add(part[v], load(to)), to);
                }
            }
        }
        if (logs != nullptr) {
            logs[i] = sum_lanes(log_sum);
        }
    }
}

template <class T, int Width = 8>
void poisson_of_width(SparseView<T> x, View<const T> w, View<const T> h,
                      const double* column_weights, View<T> out, double* logs) {
    if constexpr (Width > 0) {
        if constexpr (Width * lanes<T> % padded<T>(1) == 0) {
            if (h.cols == Width * lanes<T>) {
                return poisson_rows<T, Width>(x, w, h, column_weights, out, logs);
            }
        }
        poisson_of_width<T, Width - 1>(x, w, h, column_weights, out, logs);
    } else {
        poisson_rows<T, 0>(x, w, h, column_weights, out, logs);
    }
}

template <class T>
void poisson(SparseView<T> x, View<const T> w, View<const T> h, const double* column_weights,
             View<T> out, double* logs) {
    poisson_of_width<T>(x, w, h, column_weights, out, logs);
}
ECKART_BOTH_PRECISIONS(poisson)

template <class T>
HWY_INLINE Vec<T> safe_power(Vec<T> value, T exponent) {
    const auto power = hn::Exp(Tag<T>(), hn::Mul(splat(exponent), safe_log<T>(value)));
    return hn::IfThenElseZero(hn::Gt(value, splat<T>(0)), power);
}

template <class T>
double beta_row(const T* x, T* y, T* powers, Index size, double beta, bool with_loss) {
    const auto b = static_cast<T>(beta);
    const auto one = splat<T>(1);
    auto loss = splat<T>(0);
    for (Index j = 0; j < size; j += lanes<T>) {
        const Index count = size - j;
        const auto value = count >= lanes<T> ? load(x + j) : load_first(x + j, count);
        const auto fit = count >= lanes<T> ? load(y + j) : load_first(y + j, count);
        if (beta == 1) {
            const auto ratio = safe_ratio<T>(value, fit);
            store_first(ratio, y + j, count);
            if (with_loss) {
                loss = hn::Add(loss, hn::MulAdd(value, safe_log<T>(ratio), hn::Sub(fit, value)));
            }
            continue;
        }
        const auto inverse = safe_ratio<T>(one, fit);
        const auto ratio = hn::Mul(value, inverse);
        const auto power = beta == 0 ? inverse : beta == 2 ? fit : safe_power<T>(fit, b - 1);
        store_first(hn::Mul(ratio, power), y + j, count);
        store_first(power, powers + j, count);
        if (with_loss && beta == 0) {
            const auto term = hn::Sub(hn::Sub(ratio, one), safe_log<T>(ratio));
            loss = hn::Add(loss, hn::IfThenElseZero(hn::Gt(ratio, splat<T>(0)), term));
        } else if (with_loss && beta == 2) {
            const auto gap = hn::Sub(value, fit);
            loss = hn::MulAdd(gap, gap, loss);
        } else if (with_loss) {
            const auto mixed = hn::MulSub(splat(b - 1), fit, hn::Mul(splat(b), value));
            loss = hn::Add(loss, hn::MulAdd(power, mixed, safe_power<T>(value, b)));
        }
    }
    return sum_lanes(loss) / (beta == 0 || beta == 1 ? 1 : beta * (beta - 1));
}
ECKART_BOTH_PRECISIONS(beta_row)

template <class T>
void by_ratio(View<T> w, View<const T> gain, View<const T> loss, const Multiplier<T>& rule) {
    const auto one = splat<T>(1);
    for (Index i = 0; i < w.rows; ++i) {
        auto peak = splat<T>(0);
        for (Index j = 0; j < w.cols && rule.lift > 0; j += lanes<T>) {
            peak = hn::Max(peak, load_first(w.row(i) + j, w.cols - j));
        }
        const auto lift = hn::Mul(hn::MaxOfLanes(Tag<T>(), peak), splat(rule.lift));
        for (Index j = 0; j < w.cols; j += lanes<T>) {
            const Index count = w.cols - j;
            const auto old = load_first(w.row(i) + j, count);
            const auto total = hn::Add(load(loss.row(i) + j), splat(rule.l1));
            auto ratio =
                safe_ratio<T>(load(gain.row(i) + j), hn::MulAdd(splat(rule.l2), old, total));
            if (rule.exponent != 1) {
                ratio =
                    rule.exponent == T{0.5} ? hn::Sqrt(ratio) : safe_power<T>(ratio, rule.exponent);
            }
            const auto least =
                hn::Max(hn::Mul(lift, hn::Min(hn::Sub(ratio, one), one)), splat(rule.floor));
            store_first(hn::Max(hn::Mul(old, ratio), least), w.row(i) + j, count);
        }
    }
}
ECKART_BOTH_PRECISIONS(by_ratio)

template <class T>
void coast_rows(View<T> w, View<T> last, T momentum) {
    for (Index i = 0; i < w.rows; ++i) {
        for (Index j = 0; j < w.cols; j += lanes<T>) {
            const Index count = w.cols - j;
            const auto now = load_first(w.row(i) + j, count);
            const auto push =
                hn::Mul(splat(momentum), hn::Sub(now, load_first(last.row(i) + j, count)));
            const auto fallen = hn::Mul(now, safe_ratio<T>(now, hn::Sub(now, push)));
            store_first(hn::IfThenElse(hn::Lt(push, splat<T>(0)), fallen, hn::Add(now, push)),
                        w.row(i) + j, count);
            store_first(now, last.row(i) + j, count);
        }
    }
}
ECKART_BOTH_PRECISIONS(coast_rows)

}  // namespace eckart::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eckart::kernels {

HWY_EXPORT(descend_both);
HWY_EXPORT(poisson_both);
HWY_EXPORT(beta_row_both);
HWY_EXPORT(by_ratio_both);
HWY_EXPORT(coast_rows_both);

template <Real T>
void descend_rows(View<T> w, In<T> p, const Quadratic<T>& problem, SweepLimits limits,
                  std::uint8_t* unfinished) {
    ECKART_DISPATCH(descend, T)(w, p, problem, limits, unfinished);
}

template <Real T>
void poisson_ratios(SparseView<T> x, In<T> w, In<T> h, const double* column_weights, View<T> out,
                    double* logs) {
    ECKART_DISPATCH(poisson, T)(x, w, h, column_weights, out, logs);
}

template <Real T>
double beta_ratios(const T* x, T* y, T* powers, Index size, double beta, bool with_loss) {
    return ECKART_DISPATCH(beta_row, T)(x, y, powers, size, beta, with_loss);
}

template <Real T>
void multiply_by_ratio(View<T> w, In<T> gain, In<T> loss, const Multiplier<T>& rule) {
    ECKART_DISPATCH(by_ratio, T)(w, gain, loss, rule);
}

template <Real T>
void coast(View<T> w, View<T> last, T momentum) {
    ECKART_DISPATCH(coast_rows, T)(w, last, momentum);
}

#define ECKART_INSTANTIATE(T)                                                                    \
    template void descend_rows(View<T>, In<T>, const Quadratic<T>&, SweepLimits, std::uint8_t*); \
    template void poisson_ratios(SparseView<T>, In<T>, In<T>, const double*, View<T>, double*);  \
    template double beta_ratios(const T*, T*, T*, Index, double, bool);                          \
    template void multiply_by_ratio(View<T>, In<T>, In<T>, const Multiplier<T>&);                \
    template void coast(View<T>, View<T>, T);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart::kernels
#endif
