#pragma once

#include <eckart/table.hpp>

#include "io/bytes.hpp"

namespace eckart::io {

/// An n-dimensional array as a binary file holds it.
struct Array {
    /// NumPy's letter: b, i, u, f, or S and U for text.
    char kind = 'f';
    Index item_bytes = 0;
    bool big_endian = false;
    bool fortran_order = false;
    std::vector<Index> shape = {};
    Bytes bytes = {};

    [[nodiscard]] bool is_text() const { return kind == 'S' || kind == 'U'; }
    /// The number of items that the shape calls for, however absurd.
    [[nodiscard]] double claimed_items() const;
    /// The number of items.
    /// @throws InvalidInput unless the bytes are exactly that many.
    [[nodiscard]] Index checked_size(Index held_bytes) const;
    [[nodiscard]] Index checked_size() const { return checked_size(std::ssize(bytes.view)); }
    /// @throws InvalidInput unless the bytes are all the items of at least one row and column.
    void check_table(Index held_bytes) const;
    /// Whether the items are float or double as this machine holds them.
    [[nodiscard]] bool is_native() const;
    /// Whether float holds every value of this type.
    [[nodiscard]] bool fits_float() const { return item_bytes <= (kind == 'f' ? 4 : 2); }
};

/// Reads the header of a .npy file, and leaves the rest in `bytes` unchecked.
Array parse_npy(const Bytes& file);

/// The items in the order in which they are stored. V is float, double or Index.
template <class V>
std::vector<V> numbers_of(const Array& array);

std::vector<std::string> strings_of(const Array& array);

/// One row for each index of the first dimension. The bytes are used in place where they can be.
decltype(Table::data) data_of(const Array& array);

}  // namespace eckart::io
