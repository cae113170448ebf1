#include "io/coordinates.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/parallel.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

/// Memory goes with the sides as well as the entries, and only a header vouches for the sides.
void check_shape(Index rows, Index cols, Index stored) {
    constexpr Index side_on_trust = Index{1} << 25;
    constexpr Index side_per_entry = 100;
    const Index longest = std::min<Index>(std::max(side_on_trust, side_per_entry * stored),
                                          std::numeric_limits<std::int32_t>::max());
    if (std::min(rows, cols) < 1 || std::max(rows, cols) > longest) {
        throw InvalidInput(
            fmt::format("the header gives a shape of {} x {}; with {}, a side must be from 1 to {}",
                        rows, cols, counted(stored, "stored value"), longest));
    }
}

}  // namespace

template <Real T>
Data<T> compress(const Coordinates<T>& entries, Index rows, Index cols) {
    const Index stored = std::ssize(entries.values);
    if (std::ssize(entries.rows) != stored || std::ssize(entries.columns) != stored) {
        throw InvalidInput(fmt::format("the file has {} values for {} row and {} column indices",
                                       stored, entries.rows.size(), entries.columns.size()));
    }
    check_shape(rows, cols, stored);
    // Shifted by one, so that placing the entries leaves each row's start behind.
    std::vector<std::int64_t> offsets(rows + 2);
    for (Index e = 0; e < stored; ++e) {
        const Index i = entries.rows[e];
        const Index j = entries.columns[e];
        if (i < 0 || i >= rows || j < 0 || j >= cols) {
            throw InvalidInput(fmt::format("the index [{}, {}] lies outside the shape of {} x {}",
                                           i, j, rows, cols));
        }
        ++offsets[i + 2];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<T> values(stored);
    std::vector<std::int32_t> columns(stored);
    for_pieces({0, stored}, grain_for(1), [&](Range range) {
        for (Index e = range.begin; e < range.end; ++e) {
            const std::int64_t place = offsets[entries.rows[e] + 1]++;
            values[place] = entries.values[e];
            columns[place] = static_cast<std::int32_t>(entries.columns[e]);
        }
    });
    offsets.pop_back();
    return csr(std::move(values), std::move(columns), std::move(offsets), cols);
}

template Data<float> compress(const Coordinates<float>&, Index, Index);
template Data<double> compress(const Coordinates<double>&, Index, Index);

}  // namespace eckart::io
