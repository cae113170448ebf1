#include "io/entry_sorter.hpp"

#include <fmt/format.h>

namespace eckart::io {
namespace {

using Item = Entry<double>;

constexpr Index item_bytes = sizeof(Item);
/// What an entry takes while a band is compressed: itself, its compressed form, and that again if
/// positions repeat.
constexpr Index working_item_bytes = item_bytes + 2 * 12;

}  // namespace

EntrySorter::EntrySorter(Index rows, Index cols, TableBuilder& out)
    : rows_(rows),
      cols_(cols),
      out_(out),
      run_rows_(ceil_div(rows, Index{1} << 19)),
      run_counts_(ceil_div(rows, run_rows_)) {}

Index EntrySorter::count() const { return entries_.size() / item_bytes; }

void EntrySorter::add(std::span<const Item> entries) {
    if (!out_.would_hold(static_cast<double>((count() + entries.size()) * item_bytes), rows_)) {
        out_.spill();
        entries_.spill();
    }
    for (const Item& entry : entries) {
        ++run_counts_[entry.row / run_rows_];
        is_in_order_ = is_in_order_ && entry.row >= std::exchange(last_row_, entry.row);
    }
    entries_.append(entries.data(), std::ssize(entries));
}

std::vector<EntrySorter::Band> EntrySorter::plan_bands() const {
    const auto bytes_of = [](Index rows, Index entries) {
        return 16 * rows + working_item_bytes * entries;
    };
    const Index room = out_.working_bytes();
    std::vector<Band> bands(1);
    for (const Index entries : run_counts_) {
        if (const Index alone = bytes_of(run_rows_, entries); alone > room) {
            throw InvalidInput(
                fmt::format("the memory budget is too small to sort the entries near row {}; at "
                            "least {} is needed",
                            bands.back().rows.end + 1, size_text(2 * static_cast<double>(alone))));
        }
        if (const Band last = bands.back();
            bytes_of(last.rows.size() + run_rows_, last.entries.size() + entries) > room) {
            bands.push_back({{last.rows.end, last.rows.end}, {last.entries.end, last.entries.end}});
        }
        bands.back().rows.end = std::min(bands.back().rows.end + run_rows_, rows_);
        bands.back().entries.end += entries;
    }
    return bands;
}

void EntrySorter::deal(const std::vector<Band>& bands, const File& to) const {
    std::vector<std::int32_t> band_of_run;
    std::vector<Index> written;
    for (const Band& band : bands) {
        band_of_run.resize(ceil_div(band.rows.end, run_rows_),
                           static_cast<std::int32_t>(written.size()));
        written.push_back(band.entries.begin);
    }
    const Index room =
        std::max<Index>(out_.working_bytes() / 2 / item_bytes / std::ssize(bands), 1);
    std::vector<Item> buffers(bands.size() * room);
    std::vector<Index> held(bands.size());
    const auto flush = [&](Index b) {
        to.write(written[b] * item_bytes, held[b] * item_bytes, &buffers[b * room]);
        written[b] += std::exchange(held[b], 0);
    };
    for_pieces({0, count()}, 1 << 16, [&](Range some) {
        for (const Item& entry : entries_.items<Item>(some.begin, some.size())) {
            const Index b = band_of_run[entry.row / run_rows_];
            buffers[b * room + held[b]] = entry;
            if (++held[b] == room) {
                flush(b);
            }
        }
    });
    for (Index b = 0; b < std::ssize(bands); ++b) {
        flush(b);
    }
}

void EntrySorter::finish() {
    add({});
    if (!entries_.is_spilled()) {
        const std::span<const Item> all(entries_.held<Item>(), count());
        return out_.adopt(compress(all, {0, rows_}, cols_));
    }
    const std::vector<Band> bands = plan_bands();
    std::shared_ptr<const File> sorted = entries_.file();
    if (!is_in_order_ && bands.size() > 1) {
        sorted = std::make_shared<const File>();
        deal(bands, *sorted);
    }
    for (const Band& band : bands) {
        std::vector<Item> entries(band.entries.size());
        sorted->read(band.entries.begin * item_bytes, band.entries.size() * item_bytes,
                     entries.data());
        out_.append(compress<double>(entries, band.rows, cols_));
    }
}

}  // namespace eckart::io
