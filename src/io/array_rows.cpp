// Turns the items of a binary array into rows, a few at a time unless all may be held.

#include "io/array_rows.hpp"

namespace eckart::io {
namespace {

Index real_bytes(const Array& array) { return array.fits_float() ? sizeof(float) : sizeof(double); }

Index cols_of(const Array& array) {
    return static_cast<Index>(array.claimed_items()) / array.shape.front();
}

/// items_of(rows) gives the items of some rows, in the array's own order.
void append_in_pieces(const Array& array, const std::function<Bytes(Range)>& items_of,
                      TableBuilder& out) {
    const Index step = ceil_div(2 * huge_page_bytes / real_bytes(array), cols_of(array));
    for_pieces({0, array.shape.front()}, step, [&](Range rows) {
        Array piece = array;
        piece.shape.front() = rows.size();
        piece.bytes = items_of(rows);
        out.append(data_of(piece));
    });
}

void append_in_order(const Array& array, ByteStream& in, TableBuilder& out) {
    const Index start = in.position();
    const auto check_size = [&] {
        in.drain();
        std::ignore = array.checked_size(in.position() - start);
    };
    const auto items_of = [&](Range rows) {
        const std::size_t size = rows.size() * cols_of(array) * array.item_bytes;
        const std::string_view items = in.peek(size);
        if (items.size() < size) {
            check_size();
        }
        in.skip(size);
        return Bytes{items, {}};
    };
    append_in_pieces(array, items_of, out);
    check_size();
}

}  // namespace

void append_by_columns(const Array& array, const ReadColumn& read_column, TableBuilder& out) {
    std::string items;
    const auto items_of = [&](Range rows) {
        const Index strip = rows.size() * array.item_bytes;
        items.resize(strip * cols_of(array));
        for (Index j = 0; j < cols_of(array); ++j) {
            read_column(j, rows, &items[j * strip]);
        }
        return Bytes{items, {}};
    };
    append_in_pieces(array, items_of, out);
}

void read_array(Array array, std::string format, ByteStream& in, TableBuilder& out) {
    const File* file = in.plain_file();
    const Index start = in.position();
    const double items = array.claimed_items();
    if (file != nullptr || array.shape.empty() || items == 0 || items > 1e17) {
        array.check_table(file != nullptr ? in.stamp().value().size - start : in.drain());
    }
    const Index rows = array.shape.front();
    out.describe({.format = std::move(format), .cols = cols_of(array)});
    if (out.would_hold(items * static_cast<double>(real_bytes(array)), rows)) {
        array.bytes = in.rest();
        return out.adopt(data_of(array));
    }
    out.spill();
    if (!array.fortran_order) {
        if (file == nullptr || !array.is_native() || start % array.item_bytes != 0) {
            return append_in_order(array, in, out);
        }
        const Extent extent{in.stamp(), start, rows};
        return array.fits_float() ? out.refer<float>(extent, cols_of(array))
                                  : out.refer<double>(extent, cols_of(array));
    }
    Spool copy;
    copy.spill();
    if (file == nullptr) {
        array.check_table(in.drain(
            [&](std::string_view piece) { copy.append(piece.data(), std::ssize(piece)); }));
    }
    const auto read_column = [&](Index j, Range some, char* place) {
        const Index offset = (j * rows + some.begin) * array.item_bytes;
        const Index size = some.size() * array.item_bytes;
        file != nullptr ? file->read(start + offset, size, place) : copy.read(offset, size, place);
    };
    append_by_columns(array, read_column, out);
}

}  // namespace eckart::io
