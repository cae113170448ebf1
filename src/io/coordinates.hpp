#pragma once

#include <eckart/core.hpp>

namespace eckart::io {

/// The entries of a sparse matrix, in any order. Positions count from zero.
template <Real T>
struct Coordinates {
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<T> values;
};

/// Repeated positions add up.
/// @throws InvalidInput if a position is outside the shape, or the shape cannot be meant.
template <Real T>
Data<T> compress(const Coordinates<T>& entries, Index rows, Index cols);

}  // namespace eckart::io
