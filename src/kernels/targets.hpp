#pragma once

// Included first by every kernel file: which targets are built, and how they are chosen.

// Register tiles are arrays of vectors, which scalable vectors cannot be. SSSE3 is not worth its
// compile time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <tuple>

/// Highway 1.0 exports no templates, so each target exports a getter of both instantiations.
#define ECKART_BOTH_PRECISIONS(kernel) \
    auto kernel##_both() { return std::tuple(&kernel<float>, &kernel<double>); }

/// The best target's kernel<T>.
#define ECKART_DISPATCH(kernel, T) \
    std::get<std::is_same_v<T, double> ? 1 : 0>(HWY_DYNAMIC_DISPATCH(kernel##_both)())

#define ECKART_UNROLL _Pragma("GCC unroll 16")
