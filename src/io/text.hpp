#pragma once

#include "core/parallel.hpp"

namespace eckart::io {

/// Empty if the bytes are not text in that encoding.
/// @throws InvalidOption if iconv does not know the encoding.
std::optional<std::string> to_utf8(std::string_view bytes, const std::string& encoding);

bool is_utf8(std::string_view bytes);

/// The text with all that could steer a terminal written as escapes.
std::string printable(std::string_view text);

/// The start of the text, on one line, for a message or a summary.
std::string excerpt(std::string_view text, std::size_t limit = 40);

/// The first few names in quotes, and how many more there are.
std::string listed(const std::vector<std::string>& names);

/// "1 row", "60,000 rows".
std::string counted(Index count, std::string_view noun);

std::string lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

/// Empty unless all of the text is one number. One too large for a double is infinite.
std::optional<double> parse_number(std::string_view text);

/// Empty unless all of the text is one whole number that an Index can hold.
std::optional<Index> parse_integer(std::string_view text);

/// A line that is not blank, or several if line ends are quoted.
struct Record {
    std::string_view text;
    /// The line that it starts on, from 1.
    Index line = 0;
};

/// Finds the line end that closes the record at the start of some text, or npos.
using RecordEnd = std::function<std::size_t(std::string_view text, char line_end, Index line)>;

/// Splits at LF, CRLF or CR. Only a line with a quote in it is shown to `quoted_end`.
std::vector<Record> split_records(std::string_view text, const RecordEnd& quoted_end = {});

/// Parses ranges of records in parallel. Of several faults, the first in the file is thrown.
void parse_in_parallel(Index records, Index cost, const std::function<void(Range)>& parse);

}  // namespace eckart::io
