#include "kernels/gram.hpp"

#include <array>

#include "core/random.hpp"
#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gram.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace eckart::kernels::HWY_NAMESPACE {

bool fast_pairs() { return HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4; }

/// Reads one panel's columns of the input, shifted and weighted.
template <class T>
struct PanelReader {
    static constexpr int vectors = panel_width<T> / lanes<T>;

    HWY_INLINE PanelReader(const SlabInput<T>& input, Index first)
        : rows(input.rows.columns({first, std::min(first + panel_width<T>, input.rows.cols)})),
          root_weights(input.root_weights) {
        ECKART_UNROLL
        for (int v = 0; v < vectors; ++v) {
            shift[v] = load_first(input.shift + first + v * lanes<T>, rows.cols - v * lanes<T>);
        }
    }

    [[nodiscard]] HWY_INLINE Vec<T> root_weight(Index i) const {
        return splat<T>(root_weights != nullptr ? root_weights[i] : 1);
    }

    [[nodiscard]] HWY_INLINE Vec<T> at(Index i, int v) const {
        const T* from = rows.row(i) + v * lanes<T>;
        const Index count = rows.cols - v * lanes<T>;
        const auto value = count >= lanes<T> ? load(from) : load_first(from, count);
        return hn::Mul(hn::Sub(value, shift[v]), root_weight(i));
    }

    /// Fetches what a reader `panels` further on will want of row i.
    HWY_INLINE void prefetch(Index i, Index panels) const {
        for (Index line = 0; line < 3; ++line) {
            hwy::Prefetch(rows.row(i) + panels * panel_width<T> + line * padded<T>(1));
        }
    }

    HWY_INLINE void add_to(const Vec<T> (&sums)[vectors], double* totals) const {
        T values[panel_width<T>];
        ECKART_UNROLL
        for (int v = 0; v < vectors; ++v) {
            store(sums[v], values + v * lanes<T>);
        }
        for (Index j = 0; j < rows.cols; ++j) {
            totals[j] += values[j];
        }
    }

    View<const T> rows;
    const T* root_weights;
    Vec<T> shift[vectors];
};

template <class T>
void pack_reals(const SlabInput<T>& input, T* slab) {
    const bool is_wide = input.rows.cols > 2 * panel_width<T>;
    constexpr int vectors = PanelReader<T>::vectors;
    for (Index first = 0; first < input.rows.cols; first += panel_width<T>) {
        const PanelReader<T> reader(input, first);
        Vec<T> sums[vectors];
        std::fill_n(sums, vectors, splat<T>(0));
        // Tiles read no further than this into a last, narrow panel.
        const Index used = round_up(reader.rows.cols, 8);
        for (Index i = 0; i < input.rows.rows; ++i) {
            if (is_wide) {
                reader.prefetch(i, 1);
            }
            ECKART_UNROLL
            for (int v = 0; v < vectors; ++v) {
                if (v * lanes<T> < used) {
                    const auto value = reader.at(i, v);
                    sums[v] = hn::MulAdd(value, reader.root_weight(i), sums[v]);
                    store(value, slab + i * panel_width<T> + v * lanes<T>);
                }
            }
        }
        reader.add_to(sums, input.sums + first);
        slab += panel_words<T>;
    }
}
ECKART_BOTH_PRECISIONS(pack_reals)

constexpr Index dither_starts = 4096;

const float* dither_table() {
    static const auto table = [] {
        std::array<float, dither_starts + panel_width<Pair>> values{};
        Random random(0);
        for (float& value : values) {
            value = static_cast<float>(0.9999 * (random.uniform() - 0.5));
        }
        return values;
    }();
    return table.data();
}

void pack_pairs(const SlabInput<float>& input, Index key, Pair* slab) {
    constexpr int vectors = PanelReader<float>::vectors;
    constexpr Index width = panel_width<Pair>;
    const float* dither = dither_table();
    Random random(1, key);
    const Index count = input.rows.rows;
    for (Index first = 0; first < input.rows.cols; first += width) {
        const PanelReader<float> reader(input, first);
        Vec<float> sums[vectors];
        Vec<float> squares[vectors];
        Vec<float> peaks[vectors];
        for (int v = 0; v < vectors; ++v) {
            sums[v] = squares[v] = peaks[v] = splat(0.0F);
        }
        for (Index i = 0; i < count; ++i) {
            ECKART_UNROLL
            for (int v = 0; v < vectors; ++v) {
                const auto value = reader.at(i, v);
                sums[v] = hn::MulAdd(value, reader.root_weight(i), sums[v]);
                squares[v] = hn::MulAdd(value, value, squares[v]);
                peaks[v] = hn::Max(peaks[v], hn::Abs(value));
            }
        }
        reader.add_to(sums, input.sums + first);

        // Two columns of norm below 2^15.5 have a product below 2^31.
        Vec<float> scales[vectors];
        for (int v = 0; v < vectors; ++v) {
            const auto step = hn::Max(hn::Mul(hn::Sqrt(squares[v]), splat(1 / 46000.0F)),
                                      hn::Mul(peaks[v], splat(1 / 32000.0F)));
            scales[v] = hn::IfThenElseZero(hn::Gt(step, splat(1e-36F)), hn::Div(splat(1.0F), step));
            store(hn::BitCast(Tag<Pair>(), step), slab + slab_depth * width + v * lanes<float>);
        }
        for (Index i = 0; i < count; i += 2) {
            const Index next = std::min(i + 1, count - 1);
            const auto keep = splat<Pair>(next > i ? -1 : 0);
            const std::uint64_t bits = random.bits();
            const float* low_dither = dither + bits % dither_starts;
            const float* high_dither = dither + (bits >> 32) % dither_starts;
            reader.prefetch(i, 1);
            reader.prefetch(next, 1);
            ECKART_UNROLL
            for (int v = 0; v < vectors; ++v) {
                const Index j = v * lanes<float>;
                const auto low =
                    hn::NearestInt(hn::MulAdd(reader.at(i, v), scales[v], load(low_dither + j)));
                const auto high = hn::NearestInt(
                    hn::MulAdd(reader.at(next, v), scales[v], load(high_dither + j)));
                store(hn::Or(hn::And(low, splat<Pair>(0xffff)),
                             hn::And(hn::ShiftLeft<16>(high), keep)),
                      slab + i / 2 * width + j);
            }
        }
        slab += panel_words<Pair>;
    }
}

constexpr Index fetch_step = 64;
constexpr int gram_height = has_32_registers ? 8 : 4;

/// Adds one tile of two panels' product to `sums`, whose rows are a panel wide.
template <class Op, int Width, class Word, class T>
HWY_INLINE void add_tile(const Word* left, const Word* right, Index depth, const char* fetch,
                         T* sums) {
    constexpr Index width = panel_width<Word>;
    const Word* rows[gram_height];
    ECKART_UNROLL
    for (int r = 0; r < gram_height; ++r) {
        rows[r] = left + r;
    }
    Tile<Op, gram_height, Width> tile;
    tile.template multiply<true>(rows, width, right, width, depth, fetch, fetch_step);
    ECKART_UNROLL
    for (int r = 0; r < gram_height; ++r) {
        ECKART_UNROLL
        for (int v = 0; v < Width; ++v) {
            T* out = sums + r * width + v * lanes<T>;
            if constexpr (std::is_same_v<Word, Pair>) {
                constexpr Index scales = slab_depth * width;
                const auto scale =
                    hn::Mul(hn::BitCast(Tag<T>(), splat(left[scales + r])),
                            hn::BitCast(Tag<T>(), load(right + scales + v * lanes<T>)));
                store(hn::MulAdd(hn::ConvertTo(Tag<T>(), tile.sums[r][v]), scale, load(out)), out);
            } else {
                store(hn::Add(tile.sums[r][v], load(out)), out);
            }
        }
    }
}

template <class Op, class T, class Word>
HWY_INLINE void add_panel(Slabs<Word> slabs, Index i, Index j, View<double> gram) {
    constexpr Index width = panel_width<Word>;
    constexpr Index rows_per_word = slab_rows<Word> / slab_depth;
    const Index height = std::min(width, slabs.cols - i * width);
    alignas(64) T sums[width * width] = {};
    const Word* slab = slabs.words;
    for (Index done = 0; done < slabs.rows; done += slab_rows<Word>, slab += slabs.slab_words()) {
        const Index depth = std::min(slab_depth, ceil_div(slabs.rows - done, rows_per_word));
        for (Index r = 0; r < height; r += gram_height) {
            const Index needed = i == j ? std::min(height, r + gram_height) : width;
            const Word* left = slab + i * panel_words<Word> + r;
            for (Index c = 0; c < needed; c += 3 * lanes<T>) {
                const Word* right = slab + j * panel_words<Word> + c;
                const char* fetch = reinterpret_cast<const char*>(right);
                if (Upcoming* ahead = slabs.upcoming;
                    ahead != nullptr && ahead->next < ahead->end) {
                    fetch = std::exchange(ahead->next, ahead->next + depth * fetch_step);
                }
                if (needed - c > 2 * lanes<T>) {
                    add_tile<Op, 3>(left, right, depth, fetch, sums + r * width + c);
                } else if (needed - c > lanes<T>) {
                    add_tile<Op, 2>(left, right, depth, fetch, sums + r * width + c);
                } else {
                    add_tile<Op, 1>(left, right, depth, fetch, sums + r * width + c);
                }
            }
        }
    }
    for (Index r = 0; r < height; ++r) {
        double* out = gram.row(i * width + r) + j * width;
        const Index count = i == j ? r + 1 : width;
        for (Index c = 0; c < count; ++c) {
            out[c] += sums[r * width + c];
        }
    }
}

template <class T>
void add_real_panel(Slabs<T> slabs, Index i, Index j, View<double> gram) {
    add_panel<Reals<T>, T>(slabs, i, j, gram);
}
ECKART_BOTH_PRECISIONS(add_real_panel)

void add_pair_panel(Slabs<Pair> slabs, Index i, Index j, View<double> gram) {
    add_panel<Pairs, float>(slabs, i, j, gram);
}

}  // namespace eckart::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eckart::kernels {

HWY_EXPORT(fast_pairs);
HWY_EXPORT(pack_reals_both);
HWY_EXPORT(pack_pairs);
HWY_EXPORT(add_real_panel_both);
HWY_EXPORT(add_pair_panel);

bool has_fast_pairs() { return HWY_DYNAMIC_DISPATCH(fast_pairs)(); }

template <Real T>
void pack_slab(const SlabInput<T>& input, T* slab) {
    ECKART_DISPATCH(pack_reals, T)(input, slab);
}

void pack_slab(const SlabInput<float>& input, Index key, Pair* slab) {
    HWY_DYNAMIC_DISPATCH(pack_pairs)(input, key, slab);
}

template <Real T>
void add_gram_panel(Slabs<T> slabs, Index i, Index j, View<double> gram) {
    ECKART_DISPATCH(add_real_panel, T)(slabs, i, j, gram);
}

void add_gram_panel(Slabs<Pair> slabs, Index i, Index j, View<double> gram) {
    HWY_DYNAMIC_DISPATCH(add_pair_panel)(slabs, i, j, gram);
}

#define ECKART_INSTANTIATE(T)                         \
    template void pack_slab(const SlabInput<T>&, T*); \
    template void add_gram_panel(Slabs<T>, Index, Index, View<double>);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart::kernels
#endif
