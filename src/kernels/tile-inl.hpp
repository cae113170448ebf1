// The register tile under every product, compiled once per target.

#if defined(ECKART_KERNELS_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ECKART_KERNELS_TILE_INL
#undef ECKART_KERNELS_TILE_INL
#else
#define ECKART_KERNELS_TILE_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "core/matrix.hpp"
#include "kernels/targets.hpp"

HWY_BEFORE_NAMESPACE();
namespace eckart::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr Index lanes = hn::MaxLanes(Tag<T>());

constexpr bool has_32_registers = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
#define ECKART_HAVE_VNNI 1
#else
#undef ECKART_HAVE_VNNI
#endif

template <class T>
HWY_INLINE Vec<T> load(const T* from) {
    return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vec<T> v, T* to) {
    hn::StoreU(v, Tag<T>(), to);
}

template <class T>
HWY_INLINE Vec<T> splat(T value) {
    return hn::Set(Tag<T>(), value);
}

/// The first `count` values and then zeros. Nothing past them is read.
template <class T>
HWY_INLINE Vec<T> load_first(const T* from, Index count) {
#if HWY_MEM_OPS_MIGHT_FAULT
    T copy[lanes<T>] = {};
    for (Index i = 0; i < lanes<T> && i < count; ++i) {
        copy[i] = from[i];
    }
    return load(copy);
#else
    const auto wanted = static_cast<std::size_t>(std::clamp<Index>(count, 0, lanes<T>));
    return hn::MaskedLoad(hn::FirstN(Tag<T>(), wanted), Tag<T>(), from);
#endif
}

template <class T>
HWY_INLINE void store_first(Vec<T> v, T* to, Index count) {
    if (count >= lanes<T>) {
        store(v, to);
    } else if (count > 0) {
#if HWY_MEM_OPS_MIGHT_FAULT || HWY_MAX_BYTES < 64
        T copy[lanes<T>];
        store(v, copy);
        for (Index i = 0; i < lanes<T> && i < count; ++i) {
            to[i] = copy[i];
        }
#else
        hn::BlendedStore(v, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#endif
    }
}

template <class V>
HWY_INLINE auto sum_lanes(V v) {
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), v));
}

template <class V>
HWY_INLINE auto min_lane(V v) {
    return hn::GetLane(hn::MinOfLanes(hn::DFromV<V>(), v));
}

template <class V>
HWY_INLINE auto max_lane(V v) {
    return hn::GetLane(hn::MaxOfLanes(hn::DFromV<V>(), v));
}

/// Writes the transpose of `from` to `to`, by squares of 128-bit rows where it can.
template <class T>
HWY_INLINE void transpose(View<const T> from, View<T> to) {
    Index rows = 0;
    Index cols = 0;
#if HWY_TARGET != HWY_SCALAR
    constexpr int side = 16 / sizeof(T);
    const hn::FixedTag<T, side> d;
    rows = from.rows / side * side;
    cols = from.cols / side * side;
    for (Index i = 0; i < rows; i += side) {
        for (Index j = 0; j < cols; j += side) {
            hn::Vec<decltype(d)> square[side];
            ECKART_UNROLL
            for (int r = 0; r < side; ++r) {
                square[r] = hn::LoadU(d, from.row(i + r) + j);
            }
            ECKART_UNROLL
            for (int shuffled = 1; shuffled < side; shuffled *= 2) {
                hn::Vec<decltype(d)> next[side];
                ECKART_UNROLL
                for (int r = 0; r < side / 2; ++r) {
                    next[2 * r] = hn::InterleaveLower(d, square[r], square[r + side / 2]);
                    next[2 * r + 1] = hn::InterleaveUpper(d, square[r], square[r + side / 2]);
                }
                ECKART_UNROLL
                for (int r = 0; r < side; ++r) {
                    square[r] = next[r];
                }
            }
            ECKART_UNROLL
            for (int r = 0; r < side; ++r) {
                hn::StoreU(square[r], d, to.row(j + r) + i);
            }
        }
    }
#endif
    for (Index i = cols < from.cols ? 0 : rows; i < from.rows; ++i) {
        for (Index j = i < rows ? cols : 0; j < from.cols; ++j) {
            to(j, i) = from(i, j);
        }
    }
}

/// Words that are floating-point numbers.
template <class T>
struct Reals {
    using Word = T;

    static HWY_INLINE Vec<T> mul_add(Vec<T> a, Vec<T> b, Vec<T> sum) {
        return hn::MulAdd(a, b, sum);
    }
};

/// Words of two signed 16-bit numbers.
struct Pairs {
    using Word = std::int32_t;

    static HWY_INLINE Vec<Word> mul_add(Vec<Word> a, Vec<Word> b, Vec<Word> sum) {
#ifdef ECKART_HAVE_VNNI
        // Highway 1.0's target string does not admit the intrinsic.
        asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(b.raw), "v"(a.raw));
        return sum;
#elif HWY_TARGET == HWY_SCALAR
        const auto low = hn::Mul(hn::ShiftRight<16>(hn::ShiftLeft<16>(a)),
                                 hn::ShiftRight<16>(hn::ShiftLeft<16>(b)));
        return hn::Add(hn::Add(sum, low), hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b)));
#else
        const Tag<std::int16_t> halves;
        auto rest = splat<Word>(0);
        const auto first = hn::ReorderWidenMulAccumulate(Tag<Word>(), hn::BitCast(halves, a),
                                                         hn::BitCast(halves, b), rest, rest);
        return hn::Add(sum, hn::RearrangeToOddPlusEven(first, rest));
#endif
    }
};

/// Words of four bytes: signed on the left, unsigned on the right.
struct Quads {
    using Word = std::int32_t;

    static HWY_INLINE Vec<Word> mul_add(Vec<Word> a, Vec<Word> b, Vec<Word> sum) {
#ifdef ECKART_HAVE_VNNI
        asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(b.raw), "v"(a.raw));
#else
        for (int byte = 0; byte < 4; ++byte) {
            const auto left = hn::ShiftRight<24>(hn::ShiftLeftSame(a, 24 - 8 * byte));
            const auto right = hn::And(hn::ShiftRightSame(b, 8 * byte), splat<Word>(255));
            sum = hn::Add(sum, hn::Mul(left, right));
        }
#endif
        return sum;
    }
};

/// `Height` rows by `Width` vectors of a product, held in registers.
template <class Op, int Height, int Width>
struct Tile {
    using Word = typename Op::Word;

    Vec<Word> sums[Height][Width];

    /// Entry p of the left factor's row r is a[r][p * a_step]; the right factor's row p starts at
    /// b + p * b_step. If asked, step p also fetches byte p * fetch_step of `fetch`.
    template <bool Fetches = false>
    HWY_INLINE void multiply(const Word* const (&a)[Height], Index a_step, const Word* b,
                             Index b_step, Index depth, const void* fetch = nullptr,
                             Index fetch_step = 0) {
        ECKART_UNROLL
        for (int r = 0; r < Height; ++r) {
            ECKART_UNROLL
            for (int v = 0; v < Width; ++v) {
                sums[r][v] = splat<Word>(0);
            }
        }
        for (Index at = 0; depth > 0; --depth, at += a_step, b += b_step) {
            if constexpr (Fetches) {
                hwy::Prefetch(static_cast<const char*>(fetch));
                fetch = static_cast<const char*>(fetch) + fetch_step;
            }
            Vec<Word> right[Width];
            ECKART_UNROLL
            for (int v = 0; v < Width; ++v) {
                right[v] = load(b + v * lanes<Word>);
            }
            ECKART_UNROLL
            for (int r = 0; r < Height; ++r) {
                const auto left = splat(a[r][at]);
                ECKART_UNROLL
                for (int v = 0; v < Width; ++v) {
                    sums[r][v] = Op::mul_add(left, right[v], sums[r][v]);
                }
            }
        }
    }
};

}  // namespace eckart::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
