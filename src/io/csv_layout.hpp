#pragma once

#include <eckart/table.hpp>
#include <span>

#include "io/csv_syntax.hpp"

// Tells from the first records how a CSV file is laid out, and refuses where it would have to
// guess.
namespace eckart::io {

struct CsvLayout {
    bool has_header = false;
    /// The fields in every record of data.
    Index width = 0;
    /// One per field, or empty without a header.
    std::vector<std::string> names;
    std::optional<Index> id_field;
};

/// @throws InvalidInput if the text is punctuated in a way that is not read.
Dialect find_dialect(std::string_view text);

CsvLayout find_layout(std::span<const Record> records, Dialect dialect, const ReadOptions& options);

/// Whether a column of this name identifies rows, as "id" and "customer_id" do.
bool is_id_name(std::string_view name);

/// The field as a name or an id.
/// @throws InvalidInput unless it is UTF-8.
std::string text_of(const Field& field, Index line);

}  // namespace eckart::io
