#pragma once

#include <eckart/core.hpp>

namespace eckart {

/// Principal components of rows that arrive in batches and are never seen again.
///
/// Each batch of b rows is decomposed together with the k components so far, at a cost of
/// O((b + k) d min(b + k, d)), and is made dense for that. What falls outside the k components is
/// forgotten, so the result is exact only if k is at least the rank of the data.
///
///     IncrementalPcaModel<double> model{{.n_components = 10}};
///     model = partial_fit(model, dense(batch)).model;  // for each batch
///
/// Ross, Lim, Lin and Yang (2008).
/// @python IncrementalPCA @family linear @scales @also_takes copy
struct IncrementalPcaOptions {
    /// Number of components, k. Unset keeps all that the first batch has. @range [1, inf)
    std::optional<Index> n_components = {};
    /// Scale the scores to unit variance. Components without variance score zero.
    bool whiten = false;
    /// The rows that fit takes at a time. Unset takes all of them in passes, which is exact and
    /// copies none. @range [1, inf)
    std::optional<Index> batch_size = {};
};

template <Real T>
struct IncrementalPcaModel {
    IncrementalPcaOptions options;
    /// Orthonormal axes by falling variance, each with its largest entry positive.
    /// @shape (n_components, n_features)
    Matrix<T> components = {};
    /// Mean of each feature. @shape (n_features)
    Vector<double> mean = {};
    /// Variance of each feature, over the total weight. @shape (n_features)
    Vector<double> var = {};
    /// Variance along each axis. @shape (n_components)
    Vector<T> explained_variance = {};
    /// Share of the total variance along each axis. @shape (n_components)
    Vector<T> explained_variance_ratio = {};
    /// Singular values of the centred data. @shape (n_components)
    Vector<T> singular_values = {};
    /// Mean variance of the components that the last batch left out.
    double noise_variance = 0;
    /// Rows so far that had any weight.
    Index n_samples_seen = 0;
    /// Their summed weight.
    double total_weight = 0;
    /// The rows that were taken at a time.
    Index batch_size = 0;
};

template <Real T>
struct IncrementalPcaResult {
    IncrementalPcaModel<T> model;
    Report report;
};

/// @throws InvalidInput if an entry is not finite, or a batch is too small for n_components.
template <Real T>
IncrementalPcaResult<T> fit(const Data<T>& x, const IncrementalPcaOptions& options,
                            const Context& context = {});

/// Takes in one more batch. A model that has only its options starts a stream.
template <Real T>
IncrementalPcaResult<T> partial_fit(const IncrementalPcaModel<T>& model, const Data<T>& x,
                                    const Context& context = {});

/// Scores: the centred rows projected on the components. Threads may share the model.
template <Real T>
Rows<T> transform(const IncrementalPcaModel<T>& model, const Data<T>& x,
                  const Context& context = {});

/// The rows that have these scores.
template <Real T>
Rows<T> inverse_transform(const IncrementalPcaModel<T>& model, const Data<T>& scores,
                          const Context& context = {});

}  // namespace eckart
