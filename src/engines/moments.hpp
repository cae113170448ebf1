#pragma once

#include "data/executor.hpp"

namespace eckart {

/// The weighted mean and scatter of the rows.
struct Moments {
    double weight = 0;
    /// The number of rows with a positive weight.
    Index count = 0;
    Vector<double> mean;
    /// Each column's weighted sum of squares about its mean.
    Vector<double> scatter;
    /// The extremes of zero and all entries.
    double least = 0;
    double greatest = 0;

    void merge(const Moments& other);
    /// The weighted sum of all squared entries.
    [[nodiscard]] double energy() const { return scatter.sum() + weight * mean.squaredNorm(); }
    /// The divisor of an unbiased variance. Weights count as repeats; if they average below one,
    /// they are taken to be relative.
    [[nodiscard]] double degrees_of_freedom() const {
        return weight - std::min(1.0, weight / static_cast<double>(count));
    }
};

/// Moments with the sums of products of all pairs of centred columns.
struct Covariance {
    Moments moments;
    Matrix<double> scatter;

    void merge(const Covariance& other);
};

/// One pass, which also vets the data.
/// @throws InvalidInput if an entry is not finite, or squares would leave the range of T.
template <Real T>
Moments moments(Source<T>& x);

/// One pass over dense data, vetted likewise. The extremes are left out.
template <Real T>
Covariance covariance(Source<T>& x);

}  // namespace eckart
