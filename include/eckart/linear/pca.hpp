#pragma once

#include <eckart/core.hpp>

namespace eckart {

enum class RankRule { mle };

enum class PcaSolver { automatic, full, covariance_eigh, arpack, randomized };

/// Principal component analysis: the orthogonal directions of greatest variance.
///
/// Minimizes |X - mean - W H|^2 over rank k. Sparse data is centred implicitly. Tall data costs
/// one pass and O(n d^2); large data with a small k costs O(nnz k) a step. Components too small
/// for the first pass to resolve get another, so all are as accurate as the input allows.
///
///     auto pca = fit(dense(ptr, n, d), PcaOptions{.n_components = 10});
///     auto scores = transform(pca.model, new_rows);
///
/// Pearson (1901); Eckart and Young (1936); Minka (2000).
/// @python PCA @command pca @family linear @scales
/// @also_takes copy power_iteration_normalizer
struct PcaOptions {
    /// Number of components, or the fraction of the variance to keep, or "mle" for Minka's rule.
    /// Unset keeps all. @range [0, inf) @real_range (0, 1)
    std::optional<std::variant<Index, double, RankRule>> n_components = {};
    /// Scale the scores to unit variance. Components without variance score zero.
    bool whiten = false;
    /// "full" and "covariance_eigh" decompose directly; "arpack" and "randomized" iterate on a
    /// block Krylov space; "auto" takes the cheaper for the shape.
    PcaSolver svd_solver = PcaSolver::automatic;
    /// Relative residual at which an iterative solver stops. Zero sets it by the data's precision.
    /// @range [0, inf)
    double tol = 0;
    /// A fixed number of power steps for "randomized". Unset iterates until converged.
    /// @range [0, inf) @unset auto
    std::optional<Index> iterated_power = {};
    /// Extra directions carried through a fixed number of power steps. @range [1, inf)
    Index n_oversamples = 10;
    /// Seeds the iterative solvers.
    Seed random_state = 0;
};

template <Real T>
struct PcaModel {
    PcaOptions options;
    /// Orthonormal axes by falling variance, each with its largest entry positive.
    /// @shape (n_components, n_features)
    Matrix<T> components;
    /// Mean of each feature. @shape (n_features)
    Vector<T> mean;
    /// Variance along each axis. @shape (n_components)
    Vector<T> explained_variance;
    /// Share of the total variance along each axis. @shape (n_components)
    Vector<T> explained_variance_ratio;
    /// Singular values of the centred data. @shape (n_components)
    Vector<T> singular_values;
    /// Mean variance of the components left out.
    double noise_variance = 0;
    /// Number of rows fitted.
    Index n_samples = 0;
};

template <Real T>
struct PcaResult {
    PcaModel<T> model;
    Report report;
};

/// @throws InvalidInput if an entry is not finite, or X is too small for n_components.
template <Real T>
PcaResult<T> fit(const Data<T>& x, const PcaOptions& options, const Context& context = {});

/// Scores: the centred rows projected on the components. Threads may share the model.
template <Real T>
Rows<T> transform(const PcaModel<T>& model, const Data<T>& x, const Context& context = {});

/// The rows that have these scores.
template <Real T>
Rows<T> inverse_transform(const PcaModel<T>& model, const Data<T>& scores,
                          const Context& context = {});

}  // namespace eckart
