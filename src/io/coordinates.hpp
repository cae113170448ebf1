#pragma once

#include <span>

#include "core/parallel.hpp"

namespace eckart::io {

/// An entry of a sparse matrix. Positions count from zero.
template <Real T>
struct Entry {
    std::int32_t row = 0;
    std::int32_t column = 0;
    T value = 0;
};

/// Memory goes with the sides as well as the entries, and only the file vouches for the sides.
/// `claim` says what does, as in "the header gives".
/// @throws InvalidInput if the shape cannot be meant.
void check_sparse_shape(Index rows, Index cols, Index stored, std::string_view claim);

/// Some rows of a matrix, from all their entries in any order. Repeated positions add up.
template <Real T>
Data<T> compress(std::span<const Entry<T>> entries, Range rows, Index cols);

}  // namespace eckart::io
