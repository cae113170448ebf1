#pragma once

// Screens bound squared distances in low precision. They work on (x - origin) * unit, in which
// distances are near one, and their bounds hold for any finite input.

#include "core/matrix.hpp"

namespace eckart::kernels {

template <Real T>
struct Frame {
    const T* origin = nullptr;
    T unit = 1;
};

/// The relative error of a sum of so many squares or products in float, and of their rounding.
constexpr float float_error(Index terms) { return 1.2e-7F * static_cast<float>(terms + 8); }

/// Added to every upper bound, for squares that underflow.
constexpr float underflow = 1e-30F;

/// What the lane screen says of each row: the centre that seems nearest, a distance that it is
/// within, and one that all others are beyond.
struct LaneBounds {
    Label* best = nullptr;
    float* upper = nullptr;
    float* lower = nullptr;
};

/// Rows with more columns than this are for the coded screens.
constexpr Index most_lane_cols = 64;

/// Screens the listed rows, one to a vector lane. Each row of `centres` holds -2 c and then |c|^2.
template <Real T>
void screen_lanes(View<const T> x, const std::int32_t* rows, Index count, Frame<T> frame,
                  View<const float> centres, LaneBounds out);

/// How many integers share a 32-bit word.
enum class Code : std::uint8_t { pairs = 2, quads = 4 };

/// Whether this CPU multiplies quads faster than pairs.
bool has_fast_quads();

/// Stands before the words of a coded row.
struct CodeHeader {
    /// The row is about step times its integers.
    float step = 0;
    float norm = 0;
    /// The norm of what rounding lost.
    float error = 0;
    /// 128 times the sum of a row of quads.
    std::int32_t bias = 0;
};

constexpr Index header_words = sizeof(CodeHeader) / sizeof(std::int32_t);

constexpr Index code_words(Index cols, Code code) {
    return ceil_div(cols, static_cast<Index>(code));
}

/// Rounds each row to integers, and writes a header and the words to that row of `out`.
template <Real T>
void encode(View<const T> x, Frame<T> frame, Code code, View<std::int32_t> out);

/// Coded centres in panels: word w of slot s is words[(s / width * depth + w) * width + s % width].
struct CodedCentres {
    Code code = Code::pairs;
    /// 16 or 32.
    Index width = 16;
    Index depth = 0;
    /// Quads are raised by 128.
    const std::int32_t* words = nullptr;
    /// For each slot, as in its header. The square of an empty slot is infinite.
    const float* steps = nullptr;
    const float* norms = nullptr;
    const float* errors = nullptr;
    const float* squares = nullptr;
    /// The relative error allowed for float arithmetic.
    float slack = 0;

    /// How far below a squared distance its score may be, on average; at most it is twice that.
    [[nodiscard]] float margin(const CodeHeader& row, Index slot) const {
        return 2 * (row.error * norms[slot] + (row.norm + row.error) * errors[slot]) +
               slack * (row.norm * row.norm + squares[slot]);
    }
};

/// For each listed row r of `codes`, writes lower bounds on its squared distances to whole panels
/// of slots to scores(r, slot), and the least of them to least[r * least_stride].
void screen_codes(const std::int32_t* const* codes, const std::int32_t* rows, Index count,
                  const CodedCentres& centres, Range slots, View<float> scores, float* least,
                  Index least_stride);

struct TwoLeast {
    Index place = 0;
    float least = 0;
    float second = 0;
};

/// A least of `count` scores, a multiple of 16, and the least of the others.
TwoLeast two_least(const float* scores, Index count);

}  // namespace eckart::kernels
