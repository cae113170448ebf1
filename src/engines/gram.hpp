#pragma once

#include "data/block.hpp"

namespace eckart {

/// Weighted sums over rows y = x - shift.
struct Gram {
    /// Of y' y.
    Matrix<double> products;
    /// Of y.
    Vector<double> sums;

    void merge(const Gram& other) {
        products += other.products;
        sums += other.sums;
    }
};

/// The sums for a dense block, which is part of `total_rows` rows in all.
template <Real T>
Gram gram(const Block<T>& block, const Vector<T>& shift, Index total_rows);

}  // namespace eckart
