#pragma once

#include "data/executor.hpp"

namespace eckart {

template <Real T>
constexpr std::string_view precision_name = std::same_as<T, float> ? "float32" : "float64";

/// Each kind includes those before it.
enum class Refused { not_finite, negative, not_positive };

/// Throws InvalidEntry for the first entry of a refused kind, if there is one. This takes a slow
/// pass, so it is for use once a fused check has failed.
template <Real T>
void refuse_entries(Source<T>& x, Refused kind);

/// Explains a result that is not finite: by an entry of x if it can, and else as an overflow.
template <Real T>
[[noreturn]] void refuse_result(Source<T>& x);

/// Throws InvalidInput unless `what` has the columns that a model expects.
void check_columns(std::string_view what, Index columns, Index expected);

/// The statistics of a pass that only writes rows: whether all that it wrote is finite.
struct Finite {
    bool value = true;

    void merge(const Finite& other) { value = value && other.value; }
};

/// Whether no value is infinite or NaN.
template <Real T>
bool all_finite(View<const T> values) {
    // Zero times anything else is zero, and the sum of those vectorizes.
    return (values.eigen().array() * T{0}).sum() == 0;
}

}  // namespace eckart
