#pragma once

// X ~ W H with both factors non-negative, improved one at a time. W is row state. H is held
// transposed, a row for each feature. Both have a padded() width, with zeros past k.

#include "engines/driver.hpp"
#include "engines/moments.hpp"
#include "engines/nnls.hpp"

namespace eckart {

template <Real T>
struct Factors {
    Index k = 0;
    Rows<T> w;
    Matrix<T> h;
};

/// The sum over rows of weight * (beta-divergence + penalty on w), and the penalty on H.
struct Objective {
    double beta = 2;
    Penalty on_w;
    Penalty on_h;
};

struct AlternatingOptions {
    /// Plain Lee-Seung updates, in place of the fastest for the loss.
    bool lee_seung = false;
    double tol = 0;
    Index max_iter = 1;
    Seed seed = 0;
};

/// W for a fixed H, and the weighted divergence that it leaves.
template <Real T>
struct Projection {
    /// k wide.
    Rows<T> w;
    double divergence = 0;
    /// Rows that were still moving at the limit on their steps.
    Index unsettled = 0;
};

/// The size of a typical entry of either factor.
inline double factor_scale(const Moments& moments, Index k) {
    return std::sqrt(moments.mean.mean() / static_cast<double>(k));
}

/// Multiplicative updates keep entries above this share of their typical size.
constexpr double relative_floor = 1e-10;

/// The weight of the last step's way in the next, after Ang and Gillis (2019): it grows while the
/// loss falls, and when the loss rises it shrinks, is capped, and sits out a step.
class Momentum {
public:
    explicit Momentum(bool is_on) : weight_(is_on ? 0.5 : 0) {}

    /// Takes the latest loss, and returns the weight for the next step. A rise within `noise` is
    /// none.
    double next(double loss, double noise) {
        const bool rose = loss - noise > std::exchange(last_loss_, loss);
        if (rose) {
            ceiling_ = weight_;
            weight_ /= 1.5;
            return 0;
        }
        weight_ = std::min(ceiling_, weight_ * 1.08);
        ceiling_ = std::min(1.0, ceiling_ * 1.01);
        return weight_;
    }

private:
    double weight_;
    double ceiling_ = 1;
    double last_loss_ = infinity;
};

/// For beta = 2, by HALS with momentum.
template <Real T>
Outcome fit_least_squares(Source<T>& x, const Moments& moments, Factors<T>& factors,
                          const Objective& objective, const AlternatingOptions& options);

template <Real T>
Projection<T> project_least_squares(Source<T>& x, const Matrix<T>& h, Index k, Penalty penalty);

/// For any beta, by multiplicative updates with momentum.
template <Real T>
Outcome fit_divergence(Source<T>& x, const Moments& moments, Factors<T>& factors,
                       const Objective& objective, const AlternatingOptions& options);

template <Real T>
Projection<T> project_divergence(Source<T>& x, const Matrix<T>& h, Index k, double beta,
                                 Penalty penalty);

/// The weighted divergence of W H from X, entry by entry. Here W is k wide.
template <Real T>
double divergence(Source<T>& x, const Rows<T>& w, const Matrix<T>& h, double beta);

}  // namespace eckart
