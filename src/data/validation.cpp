#include "data/validation.hpp"

#include <fmt/format.h>

#include <cmath>

namespace eckart {

void check_shape(Index rows, Index cols) {
    if (rows < 1 || cols < 1) {
        throw InvalidInput(fmt::format(
            "X has {} rows and {} features; at least one of each is required", rows, cols));
    }
}

void check_weight_count(Index count, Index rows) {
    if (count != rows) {
        throw InvalidInput(
            fmt::format("sample_weight has {} entries but X has {} rows", count, rows));
    }
}

bool check_weight_values(std::span<const double> weights, Index first_row) {
    bool is_any_positive = false;
    for (Index i = 0; i < std::ssize(weights); ++i) {
        if (!std::isfinite(weights[i]) || weights[i] < 0) {
            throw InvalidInput(
                fmt::format("sample_weight[{}] is {}; weights must be finite and not negative",
                            first_row + i, weights[i]));
        }
        is_any_positive = is_any_positive || weights[i] > 0;
    }
    return is_any_positive;
}

void check_any_weight(bool is_any_positive) {
    if (!is_any_positive) {
        throw InvalidInput("sample_weight is zero for every row; give some row a non-zero weight");
    }
}

}  // namespace eckart
