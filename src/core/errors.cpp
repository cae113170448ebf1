#include <fmt/format.h>

#include <eckart/core.hpp>

namespace eckart {

InvalidEntry::InvalidEntry(Index row, Index column, std::string cause, std::string_view place)
    : InvalidInput(place.empty() ? fmt::format("X[{}, {}]: {}", row, column, cause)
                                 : fmt::format("{}: {}", place, cause)),
      row(row),
      column(column),
      cause(std::move(cause)) {}

}  // namespace eckart
