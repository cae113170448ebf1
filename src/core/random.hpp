#pragma once

#include <cmath>
#include <eckart/core.hpp>
#include <numbers>

namespace eckart {

/// A SplitMix64 stream (Steele, Lea and Flood 2014). Unlike the standard distributions it gives
/// the same values with every library, and a stream per row costs nothing to start.
class Random {
public:
    explicit Random(Seed seed, Index key = 0)
        : state_(mix(mix(seed + golden) + static_cast<std::uint64_t>(key))) {}

    std::uint64_t bits() { return mix(state_ += golden); }
    /// In (0, 1).
    double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    static constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

    static std::uint64_t mix(std::uint64_t z) {
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        return z ^ (z >> 31);
    }

    std::uint64_t state_;
};

}  // namespace eckart
