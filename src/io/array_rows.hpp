#pragma once

#include "io/array.hpp"
#include "io/table_builder.hpp"

namespace eckart::io {

/// Reads the items that a header describes. They are all that is left of the stream.
void read_array(Array array, std::string format, ByteStream& in, TableBuilder& out);

/// Writes the items that some rows have in one column.
using ReadColumn = std::function<void(Index column, Range rows, char* out)>;

/// Appends the rows of an array in Fortran order.
void append_by_columns(const Array& array, const ReadColumn& read_column, TableBuilder& out);

}  // namespace eckart::io
