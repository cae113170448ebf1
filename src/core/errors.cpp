#include <fmt/core.h>

#include <eckart/core.hpp>

namespace eckart {

InvalidEntry::InvalidEntry(Index row, Index column, std::string cause)
    : InvalidInput(fmt::format("X[{}, {}]: {}", row, column, cause)),
      row(row),
      column(column),
      cause(std::move(cause)) {}

}  // namespace eckart
