#pragma once

#include <eckart/core.hpp>

namespace eckart {

/// Principal components of a stream by Oja's rule, from as little as one row at a time.
///
/// Each few rows turn the axes towards themselves, by a step that shrinks as 1 / t. A row costs
/// O(nnz k) and a step O(d k^2), and sparse rows stay sparse. The error in angle falls as
/// 1 / sqrt(t) if the rows come in random order.
///
///     OjaPcaModel<double> model{{.n_components = 10}};
///     model = partial_fit(model, dense(rows)).model;  // as rows arrive
///
/// Oja (1982); Krasulina (1969).
/// @python OjaPCA @family linear @scales
struct OjaPcaOptions {
    /// Number of components, k. @range [1, inf)
    Index n_components = 2;
    /// Scale the scores to unit variance. Components without variance score zero.
    bool whiten = false;
    /// The step is this over t and the component's variance. It must exceed half the ratio of that
    /// variance to its lead over the rest; more forgets faster and is noisier. @range (0, inf)
    double learning_rate = 4;
    /// The rows in one step. If set, fit applies the rule once through the rows. If not, steps
    /// grow with the stream, and fit finds the rule's limit exactly, as it can read rows again.
    /// @range [1, inf)
    std::optional<Index> batch_size = {};
    /// Seeds the first axes.
    Seed random_state = 0;
};

template <Real T>
struct OjaPcaModel {
    OjaPcaOptions options;
    /// Orthonormal axes by falling variance, each with its largest entry positive.
    /// @shape (n_components, n_features)
    Matrix<T> components = {};
    /// Mean of each feature. @shape (n_features)
    Vector<double> mean = {};
    /// Variance of each feature, over the total weight. @shape (n_features)
    Vector<double> var = {};
    /// Variance along each axis, as a running estimate. @shape (n_components)
    Vector<T> explained_variance = {};
    /// Share of the total variance along each axis. @shape (n_components)
    Vector<T> explained_variance_ratio = {};
    /// Rows so far that had any weight.
    Index n_samples_seen = 0;
    /// Their summed weight.
    double total_weight = 0;
};

template <Real T>
struct OjaPcaResult {
    OjaPcaModel<T> model;
    Report report;
};

/// @throws InvalidInput if an entry is not finite, or X is too small for n_components.
template <Real T>
OjaPcaResult<T> fit(const Data<T>& x, const OjaPcaOptions& options, const Context& context = {});

/// Applies the rule to more rows. A model that has only its options starts a stream.
template <Real T>
OjaPcaResult<T> partial_fit(const OjaPcaModel<T>& model, const Data<T>& x,
                            const Context& context = {});

/// Scores: the centred rows projected on the components. Threads may share the model.
template <Real T>
Rows<T> transform(const OjaPcaModel<T>& model, const Data<T>& x, const Context& context = {});

/// The rows that have these scores.
template <Real T>
Rows<T> inverse_transform(const OjaPcaModel<T>& model, const Data<T>& scores,
                          const Context& context = {});

}  // namespace eckart
