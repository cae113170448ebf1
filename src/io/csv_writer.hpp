#pragma once

#include "core/matrix.hpp"

namespace eckart::io {

/// Takes the pieces of a file in order, one call at a time but on any thread.
using TextSink = std::function<void(std::string_view)>;

void write_csv_header(const TextSink& sink, const std::string& id_name,
                      const std::vector<std::string>& column_names);

/// Writes each row after its id, or after its number from `first_row` if there are no ids. Numbers
/// take the fewest digits that read back exactly. V is float, double or Label.
template <class V>
void write_csv_rows(const TextSink& sink, const std::vector<std::string>& ids, View<const V> values,
                    Index first_row = 0);

}  // namespace eckart::io
