#pragma once

#include "cli/request.hpp"

namespace eckart::cli {

/// The files of a request as one table. It is streamed if that was asked for, or if it would not
/// fit in memory beside `k` results for each row.
Table read_input(const Request& request, const ReadOptions& reading, Index k,
                 const Context& context);

/// Takes the weights out of the table's column of that name, or else from the file of that name.
Data<double> take_weights(Table& table, const std::string& name);

}  // namespace eckart::cli
