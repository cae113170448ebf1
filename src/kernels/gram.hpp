#pragma once

#include "core/matrix.hpp"

namespace eckart::kernels {

// A Gram matrix is summed from slabs: runs of centred rows, cut into panels of columns so that two
// panels fit in L1. A slab's words are numbers, or pairs of 16-bit integers from two rows.

using Pair = std::int32_t;

constexpr Index slab_depth = 128;
template <class Word>
constexpr Index slab_rows = std::same_as<Word, Pair> ? 2 * slab_depth : slab_depth;
template <class Word>
constexpr Index panel_width = 192 / sizeof(Word);
/// A panel's words, and then one scale for each of its columns.
template <class Word>
constexpr Index panel_words = (slab_depth + 1) * panel_width<Word>;

/// Rows to be packed as root_weights[i] * (row - shift).
template <Real T>
struct SlabInput {
    View<const T> rows;
    const T* shift = nullptr;
    /// One for each row, or null.
    const T* root_weights = nullptr;
    /// Receives, added to it, the weighted sum of the shifted rows.
    double* sums = nullptr;
};

/// Whether this CPU multiplies pairs faster than floats.
bool has_fast_pairs();

template <Real T>
void pack_slab(const SlabInput<T>& input, T* slab);

/// Scales each column to the largest norm at which no sum can overflow, and rounds with a dither
/// drawn from `key`. That adds independent noise of 1.4e-4 of the column's spread to each entry.
void pack_slab(const SlabInput<float>& input, Index key, Pair* slab);

/// Memory that will be packed next. A share is fetched before each register tile, so that the
/// waiting overlaps the arithmetic.
struct Upcoming {
    const char* next = nullptr;
    const char* end = nullptr;
};

/// Consecutive slabs, of which all but the last are full.
template <class Word>
struct Slabs {
    const Word* words = nullptr;
    Index rows = 0;
    Index cols = 0;
    Upcoming* upcoming = nullptr;

    [[nodiscard]] Index panels() const { return ceil_div(cols, panel_width<Word>); }
    [[nodiscard]] Index slab_words() const { return panels() * panel_words<Word>; }
};

/// Adds the product of panels i >= j to the lower triangle of `gram`.
template <Real T>
void add_gram_panel(Slabs<T> slabs, Index i, Index j, View<double> gram);
void add_gram_panel(Slabs<Pair> slabs, Index i, Index j, View<double> gram);

}  // namespace eckart::kernels
