#pragma once

#include <eckart/core.hpp>

namespace eckart {

enum class SvdAlgorithm { automatic, arpack, randomized };

/// Truncated singular value decomposition, known as latent semantic analysis on text.
///
/// Minimizes |X - W H|^2 over rank k, without centring. It shares its solvers and their costs
/// with PCA.
///
///     auto svd = fit(tfidf, TruncatedSvdOptions{.n_components = 100});
///     auto scores = transform(svd.model, new_rows);
///
/// Eckart and Young (1936); Deerwester et al. (1990).
/// @python TruncatedSVD @command svd @family linear @scales
/// @also_takes power_iteration_normalizer
struct TruncatedSvdOptions {
    /// Number of components, k. @range [1, inf)
    Index n_components = 2;
    /// "arpack" and "randomized" iterate on a block Krylov space; "auto" decomposes directly where
    /// that is cheaper.
    SvdAlgorithm algorithm = SvdAlgorithm::automatic;
    /// A fixed number of power steps, unless the algorithm is "arpack". Unset iterates until
    /// converged. @range [0, inf) @unset auto
    std::optional<Index> n_iter = {};
    /// Extra directions carried through a fixed number of power steps. @range [1, inf)
    Index n_oversamples = 10;
    /// Relative residual at which iteration stops. Zero sets it by the data's precision.
    /// @range [0, inf)
    double tol = 0;
    /// Seeds the iterative solvers.
    Seed random_state = 0;
};

template <Real T>
struct TruncatedSvdModel {
    TruncatedSvdOptions options;
    /// Right singular vectors, each with its largest entry positive.
    /// @shape (n_components, n_features)
    Matrix<T> components;
    /// Variance of the scores along each component. @shape (n_components)
    Vector<T> explained_variance;
    /// Share of the total variance along each component. @shape (n_components)
    Vector<T> explained_variance_ratio;
    /// Singular values, largest first. @shape (n_components)
    Vector<T> singular_values;
};

template <Real T>
struct TruncatedSvdResult {
    TruncatedSvdModel<T> model;
    Report report;
};

/// @throws InvalidInput if an entry is not finite, or X is too small for n_components.
template <Real T>
TruncatedSvdResult<T> fit(const Data<T>& x, const TruncatedSvdOptions& options,
                          const Context& context = {});

/// Scores: the rows projected on the components. Threads may share the model.
template <Real T>
Rows<T> transform(const TruncatedSvdModel<T>& model, const Data<T>& x, const Context& context = {});

/// The rows that have these scores.
template <Real T>
Rows<T> inverse_transform(const TruncatedSvdModel<T>& model, const Data<T>& scores,
                          const Context& context = {});

}  // namespace eckart
