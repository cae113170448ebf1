#pragma once

// What every executor requires of its data. Each function throws InvalidInput.

#include <eckart/core.hpp>
#include <span>

namespace eckart {

void check_shape(Index rows, Index cols);

void check_weight_count(Index count, Index rows);

/// Checks the weights of the rows from `first_row`, and returns whether any is positive.
bool check_weight_values(std::span<const double> weights, Index first_row);

void check_any_weight(bool is_any_positive);

}  // namespace eckart
