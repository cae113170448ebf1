#pragma once

#include "io/bytes.hpp"
#include "io/table_builder.hpp"

namespace eckart::io {

/// What read_table() and scan() do, and anything in between.
Table read_files(const Paths& paths, const ReadOptions& options, const Room& room,
                 const Context& context = {});

// One reader for each format. Their messages leave the file's name to read_files().

void read_csv(ByteStream& in, const ReadOptions& given, TableBuilder& out);
void read_npy(ByteStream& in, TableBuilder& out);
void read_npz(ByteStream& in, const ReadOptions& options, TableBuilder& out);
void read_idx(ByteStream& in, TableBuilder& out);
void read_matrix_market(ByteStream& in, TableBuilder& out);

/// Reads svmlight files, which tell where their indices start and end only taken together.
class SvmlightReader {
public:
    explicit SvmlightReader(const ReadOptions& options) : options_(options) {}

    static bool recognizes(std::string_view start);
    void read(ByteStream& in, TableBuilder& out);
    /// Settles the columns, if any file was read.
    void finish(TableBuilder& out) const;

private:
    const ReadOptions& options_;
    /// The least index so far.
    std::optional<Index> least_;
};

/// A cell of a CSV file in words. The line and field count from 1, and the name may be empty.
std::string place_in_csv(Index line, Index field, std::string_view name);

}  // namespace eckart::io
