#include "io/coordinates.hpp"

#include <fmt/format.h>

#include <numeric>

#include "io/text.hpp"

namespace eckart::io {

void check_sparse_shape(Index rows, Index cols, Index stored, std::string_view claim) {
    constexpr Index side_on_trust = Index{1} << 25;
    constexpr Index side_per_entry = 100;
    const Index longest = std::min<Index>(std::max(side_on_trust, side_per_entry * stored),
                                          std::numeric_limits<std::int32_t>::max());
    if (std::min(rows, cols) < 1 || std::max(rows, cols) > longest) {
        throw InvalidInput(
            fmt::format("{} a shape of {} x {}; with {}, a side must be from 1 to {}", claim, rows,
                        cols, counted(stored, "stored value"), longest));
    }
}

template <Real T>
Data<T> compress(std::span<const Entry<T>> entries, Range rows, Index cols) {
    // Shifted by one, so that placing the entries leaves each row's start behind.
    std::vector<std::int64_t> offsets(rows.size() + 2);
    for (const Entry<T>& entry : entries) {
        ++offsets[entry.row - rows.begin + 2];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<T> values(entries.size());
    std::vector<std::int32_t> columns(entries.size());
    for_pieces({0, std::ssize(entries)}, grain_for(1), [&](Range range) {
        for (const Entry<T>& entry : entries.subspan(range.begin, range.size())) {
            const std::int64_t place = offsets[entry.row - rows.begin + 1]++;
            values[place] = entry.value;
            columns[place] = entry.column;
        }
    });
    offsets.pop_back();
    return csr(std::move(values), std::move(columns), std::move(offsets), cols);
}

template Data<float> compress(std::span<const Entry<float>>, Range, Index);
template Data<double> compress(std::span<const Entry<double>>, Range, Index);

}  // namespace eckart::io
