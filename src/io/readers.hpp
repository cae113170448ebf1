#pragma once

#include <eckart/table.hpp>

#include "io/bytes.hpp"

// One reader for each format. Their messages leave the file's name to read_table().
namespace eckart::io {

Table read_csv(std::string_view text, const ReadOptions& options);
Table read_npy(const Bytes& bytes);
Table read_npz(std::string_view bytes, const ReadOptions& options);
Table read_idx(const Bytes& bytes);
Table read_matrix_market(std::string_view text);

/// A cell of a CSV file in words. The line and field count from 1, and the name may be empty.
std::string place_in_csv(Index line, Index field, std::string_view name);

}  // namespace eckart::io
