#pragma once

#include "core/parallel.hpp"
#include "io/bytes.hpp"

namespace eckart::io {

/// A line that is not blank, or several if line ends are quoted.
struct Record {
    std::string_view text;
    /// The line that it starts on, from 1.
    Index line = 0;
};

/// Finds the line end that closes the record at the start of some text, or npos.
using RecordEnd = std::function<std::size_t(std::string_view text, char line_end)>;

/// Splits all of some text at LF, CRLF or CR.
std::vector<Record> split_records(std::string_view text);

/// Splits a stream of text into records, a batch at a time, after any byte order mark.
class RecordReader {
public:
    /// Only a line with a quote in it is shown to `quoted_end`. No batch exceeds `most_bytes`.
    RecordReader(ByteStream& in, Index most_bytes, RecordEnd quoted_end = {});

    /// At least two records, unless the text ends. They last until the next call.
    std::vector<Record> next();

private:
    ByteStream& in_;
    Index most_bytes_;
    RecordEnd quoted_end_;
    char line_end_ = 0;
    Index line_ = 1;
};

/// Parses ranges of records in parallel. Of several faults, the first in the file is thrown.
void parse_in_parallel(Index records, Index cost, const std::function<void(Range)>& parse);

}  // namespace eckart::io
