#include "kernels/screens.hpp"

#include <cstring>

#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/screens.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eckart::kernels::HWY_NAMESPACE {

constexpr float far = std::numeric_limits<float>::infinity();

/// The least value that each lane has seen, where it was, and the next least.
struct Leaders {
    Vec<float> least = splat(far);
    Vec<float> second = splat(far);
    Vec<std::int32_t> place = splat<std::int32_t>(0);

    HWY_INLINE Leaders() {}  // NOLINT(modernize-use-equals-default): needs this target's code

    HWY_INLINE void offer(Vec<float> value, Vec<std::int32_t> at) {
        place =
            hn::IfThenElse(hn::RebindMask(Tag<std::int32_t>(), hn::Lt(value, least)), at, place);
        second = hn::Min(second, hn::Max(least, value));
        least = hn::Min(least, value);
    }
};

HWY_INLINE void store_as_floats(Vec<float> v, float* to) { store(v, to); }

HWY_INLINE void store_as_floats(Vec<double> v, float* to) {
    const hn::Rebind<float, Tag<double>> floats;
    hn::StoreU(hn::DemoteTo(floats, v), floats, to);
}

template <class T>
void lane_screen(View<const T> x, const std::int32_t* rows, Index count, Frame<T> frame,
                 View<const float> centres, LaneBounds out) {
    constexpr int vectors = has_32_registers ? 4 : 2;
    constexpr int height = has_32_registers ? 3 : 2;
    constexpr Index batch = vectors * lanes<float>;
    const float slack = float_error(x.cols);
    alignas(64) float columns[(most_lane_cols + 1) * batch];
    alignas(64) float framed[most_lane_cols * batch];
    const Index width = padded<T>(x.cols);
    std::fill_n(framed, width * batch, 0.0F);
    T origin[most_lane_cols] = {};
    for (Index j = 0; j < x.cols; j += lanes<T>) {
        store(load_first(frame.origin + j, x.cols - j), origin + j);
    }
    for (Index first = 0; first < count; first += batch) {
        for (Index r = 0; r < std::min(batch, count - first); ++r) {
            const T* later = x.row(rows[std::min(first + r + batch, count - 1)]);
            const T* row = x.row(rows[first + r]);
            for (Index j = 0; j < x.cols; j += lanes<T>) {
                hwy::Prefetch(later + j);
                const auto offset = hn::Sub(load_first(row + j, x.cols - j), load(origin + j));
                store_as_floats(hn::Mul(offset, splat(frame.unit)), framed + r * width + j);
            }
            hwy::Prefetch(later + x.cols - 1);
        }
        transpose<float>({framed, batch, round_up(x.cols, 4), width}, {columns, 0, 0, batch});
        std::fill_n(columns + x.cols * batch, batch, 1 - slack);
        Leaders leaders[vectors];
        for (Index c = 0; c < centres.rows; c += height) {
            const float* some[height];
            ECKART_UNROLL
            for (int r = 0; r < height; ++r) {
                some[r] = centres.row(std::min(c + r, centres.rows - 1));
            }
            Tile<Reals<float>, height, vectors> tile;
            tile.multiply(some, 1, columns, batch, x.cols + 1);
            ECKART_UNROLL
            for (int r = 0; r < height; ++r) {
                if (c + r < centres.rows) {
                    ECKART_UNROLL
                    for (int v = 0; v < vectors; ++v) {
                        leaders[v].offer(tile.sums[r][v], splat(static_cast<Label>(c + r)));
                    }
                }
            }
        }
        ECKART_UNROLL
        for (int v = 0; v < vectors; ++v) {
            auto square = splat(0.0F);
            for (Index j = 0; j < x.cols; ++j) {
                const auto value = load(columns + j * batch + v * lanes<float>);
                square = hn::MulAdd(value, value, square);
            }
            // A score errs by at most slack (|x|^2 + |c|^2), and |c|^2 <= 2 |x|^2 + 2 |x - c|^2.
            const auto upper =
                hn::MulAdd(hn::MulAdd(square, splat(1 + 5 * slack), leaders[v].least),
                           splat(1 + 5 * slack), splat(underflow));
            const auto lower = hn::MulAdd(square, splat(1 - slack), leaders[v].second);
            const Index at = first + v * lanes<float>;
            store_first(leaders[v].place, out.best + at, count - at);
            store_first(hn::Sqrt(upper), out.upper + at, count - at);
            store_first(hn::Sqrt(hn::Max(lower, splat(0.0F))), out.lower + at, count - at);
        }
    }
}
ECKART_BOTH_PRECISIONS(lane_screen)

bool fast_quads() {
#ifdef ECKART_HAVE_VNNI
    return true;
#else
    return false;
#endif
}

/// Word w holds entry w of each of the row's `Parts` segments, which are `span` apart.
template <int Parts>
HWY_INLINE CodeHeader round_segments(const float* segments, Index span, Index words,
                                     std::int32_t* out) {
    auto square = splat(0.0F);
    auto peak = splat(0.0F);
    for (Index j = 0; j < span; j += lanes<float>) {
        auto part = splat(0.0F);
        ECKART_UNROLL
        for (int p = 0; p < Parts; ++p) {
            const auto value = load(segments + p * span + j);
            part = hn::MulAdd(value, value, part);
            peak = hn::Max(peak, hn::Abs(value));
        }
        square = hn::Add(square, part);
    }
    const float norm = std::sqrt(sum_lanes(square));
    // Two rows of pairs with norms below 2^15 have a product that fits.
    const float step = std::max(Parts == 4 ? max_lane(peak) / 127 : norm / 32000, 1e-18F);
    constexpr int bits = 32 / Parts;
    auto lost = splat(0.0F);
    auto sum = splat<std::int32_t>(0);
    for (Index j = 0; j < span; j += lanes<float>) {
        auto word = splat<std::int32_t>(0);
        auto part = splat(0.0F);
        ECKART_UNROLL
        for (int p = 0; p < Parts; ++p) {
            const auto value = load(segments + p * span + j);
            const auto whole = hn::NearestInt(hn::Mul(value, splat(1 / step)));
            const auto rest = hn::NegMulAdd(hn::ConvertTo(Tag<float>(), whole), splat(step), value);
            part = hn::MulAdd(rest, rest, part);
            sum = hn::Add(sum, whole);
            word =
                hn::Or(word, hn::ShiftLeftSame(hn::And(whole, splat((1 << bits) - 1)), p * bits));
        }
        lost = hn::Add(lost, part);
        store_first(word, out + j, words - j);
    }
    return {step, norm, std::sqrt(sum_lanes(lost)) + 1e-18F,
            Parts == 4 ? sum_lanes(hn::ShiftLeft<7>(sum)) : 0};
}

template <class T>
void encode_rows(View<const T> x, Frame<T> frame, Code code, View<std::int32_t> out) {
    const auto parts = static_cast<Index>(code);
    const Index words = code_words(x.cols, code);
    const Index span = round_up(words, lanes<float>);
    std::vector<float> segments(parts * span);
    for (Index i = 0; i < x.rows; ++i) {
        for (Index p = 0; p < parts; ++p) {
            const T* HWY_RESTRICT from = x.row(i) + p * words;
            const T* HWY_RESTRICT origin = frame.origin + p * words;
            float* HWY_RESTRICT to = &segments[p * span];
            const Index count = std::min(words, x.cols - p * words);
            for (Index j = 0; j < count; j += padded<T>(1)) {
                hwy::Prefetch(from + x.stride + j);
            }
            for (Index j = 0; j < count; ++j) {
                to[j] = static_cast<float>((from[j] - origin[j]) * frame.unit);
            }
        }
        std::int32_t* to = out.row(i) + header_words;
        const CodeHeader header = code == Code::quads
                                      ? round_segments<4>(segments.data(), span, words, to)
                                      : round_segments<2>(segments.data(), span, words, to);
        std::memcpy(out.row(i), &header, sizeof header);
    }
}
ECKART_BOTH_PRECISIONS(encode_rows)

template <class Op, int Width>
HWY_NOINLINE void code_screen(const std::int32_t* const* codes, const std::int32_t* rows,
                              Index count, const CodedCentres& centres, Range slots,
                              View<float> scores, float* least, Index least_stride) {
    constexpr int height = has_32_registers ? (Width == 1 ? 10 : 8) : 4;
    const float keep = 1 - centres.slack;
    for (Index first = 0; first < count; first += height) {
        const std::int32_t* some[height];
        Vec<float> lowest[height];
        ECKART_UNROLL
        for (int r = 0; r < height; ++r) {
            some[r] = codes[rows[std::min(first + r, count - 1)]] + header_words;
            lowest[r] = splat(far);
        }
        for (Index slot = slots.begin; slot < slots.end; slot += Width * lanes<float>) {
            const Index within = slot & (centres.width - 1);
            Tile<Op, height, Width> tile;
            tile.multiply(some, 1, centres.words + (slot - within) * centres.depth + within,
                          centres.width, centres.depth);
            ECKART_UNROLL
            for (int r = 0; r < height; ++r) {
                CodeHeader row;
                std::memcpy(static_cast<void*>(&row), some[r] - header_words, sizeof row);
                float* out = scores.row(rows[std::min(first + r, count - 1)]);
                ECKART_UNROLL
                for (int v = 0; v < Width; ++v) {
                    const Index s = slot + v * lanes<float>;
                    const auto dot =
                        hn::ConvertTo(Tag<float>(), hn::Sub(tile.sums[r][v], splat(row.bias)));
                    auto most = hn::Mul(hn::Mul(dot, splat(row.step)), load(centres.steps + s));
                    most = hn::MulAdd(splat(row.error), load(centres.norms + s), most);
                    most = hn::MulAdd(splat(row.norm + row.error), load(centres.errors + s), most);
                    const auto squares = hn::MulAdd(load(centres.squares + s), splat(keep),
                                                    splat(keep * row.norm * row.norm));
                    const auto score = hn::NegMulAdd(splat(2.0F), most, squares);
                    store(score, out + s);
                    lowest[r] = hn::Min(lowest[r], score);
                }
            }
        }
        ECKART_UNROLL
        for (int r = 0; r < height; ++r) {
            least[rows[std::min(first + r, count - 1)] * least_stride] = min_lane(lowest[r]);
        }
    }
}

void any_code_screen(const std::int32_t* const* codes, const std::int32_t* rows, Index count,
                     const CodedCentres& centres, Range slots, View<float> scores, float* least,
                     Index least_stride) {
    const bool is_quads = centres.code == Code::quads;
    auto screen = is_quads ? code_screen<Quads, 2> : code_screen<Pairs, 2>;
    if constexpr (lanes<float> == 16) {
        if (centres.width == 16) {
            screen = is_quads ? code_screen<Quads, 1> : code_screen<Pairs, 1>;
        }
    }
    screen(codes, rows, count, centres, slots, scores, least, least_stride);
}

TwoLeast find_two_least(const float* scores, Index count) {
    Leaders leaders;
    auto at = hn::Iota(Tag<std::int32_t>(), 0);
    for (Index j = 0; j < count; j += lanes<float>) {
        leaders.offer(load(scores + j), at);
        at = hn::Add(at, splat<std::int32_t>(lanes<float>));
    }
    const auto least = hn::MinOfLanes(Tag<float>(), leaders.least);
    const Index lane =
        std::max<Index>(hn::FindFirstTrue(Tag<float>(), hn::Eq(leaders.least, least)), 0);
    const auto is_lane = hn::Eq(hn::Iota(Tag<float>(), 0), splat(static_cast<float>(lane)));
    std::int32_t places[lanes<float>];
    store(leaders.place, places);
    return {places[lane], hn::GetLane(least),
            min_lane(hn::IfThenElse(is_lane, leaders.second, leaders.least))};
}

}  // namespace eckart::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eckart::kernels {

HWY_EXPORT(lane_screen_both);
HWY_EXPORT(fast_quads);
HWY_EXPORT(encode_rows_both);
HWY_EXPORT(any_code_screen);
HWY_EXPORT(find_two_least);

template <Real T>
void screen_lanes(View<const T> x, const std::int32_t* rows, Index count, Frame<T> frame,
                  View<const float> centres, LaneBounds out) {
    ECKART_DISPATCH(lane_screen, T)(x, rows, count, frame, centres, out);
}

bool has_fast_quads() { return HWY_DYNAMIC_DISPATCH(fast_quads)(); }

template <Real T>
void encode(View<const T> x, Frame<T> frame, Code code, View<std::int32_t> out) {
    ECKART_DISPATCH(encode_rows, T)(x, frame, code, out);
}

void screen_codes(const std::int32_t* const* codes, const std::int32_t* rows, Index count,
                  const CodedCentres& centres, Range slots, View<float> scores, float* least,
                  Index least_stride) {
    const auto screen = HWY_DYNAMIC_DISPATCH(any_code_screen);
    screen(codes, rows, count, centres, slots, scores, least, least_stride);
}

TwoLeast two_least(const float* scores, Index count) {
    return HWY_DYNAMIC_DISPATCH(find_two_least)(scores, count);
}

#define ECKART_INSTANTIATE(T)                                                       \
    template void screen_lanes(View<const T>, const std::int32_t*, Index, Frame<T>, \
                               View<const float>, LaneBounds);                      \
    template void encode(View<const T>, Frame<T>, Code, View<std::int32_t>);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart::kernels
#endif
