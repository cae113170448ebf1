#pragma once

#include <eckart/core.hpp>

namespace eckart {

enum class KMeansInit {
    /// @name k-means++
    plus_plus,
    random,
    pca,
};

enum class KMeansAlgorithm { automatic, lloyd, elkan };

/// k-means: k centres, with each row given to its nearest.
///
/// Minimizes the inertia, the weighted sum of squared distances to the centres. The result is a
/// local minimum, which by default is then repaired by splitting, merging and shattering
/// clusters. A step costs at most O(nnz k); the triangle inequality spares most of that, and
/// changes no label.
///
///     auto kmeans = fit(dense(ptr, n, d), KMeansOptions{.n_clusters = 20});
///     auto labels = predict(kmeans.model, new_rows);
///
/// Lloyd (1982); Arthur and Vassilvitskii (2007); Ding and He (2004); Fritzke (2020).
/// @python KMeans @command kmeans @family centres @scales
/// @also_takes verbose copy_x
struct KMeansOptions {
    /// Number of clusters, k. @range [1, inf)
    Index n_clusters = 8;
    /// The start: spread-out rows ("k-means++"), rows drawn by weight ("random"), clusters of the
    /// leading principal components ("pca"), or a matrix with one centre per row.
    /// @callable (X, n_clusters, random_state)
    std::variant<KMeansInit, Matrix<double>> init = KMeansInit::plus_plus;
    /// Number of starts, of which the best is kept. Unset means 10 for "random" and otherwise 1.
    /// @range [1, inf) @unset auto
    std::optional<Index> n_init = {};
    /// Limit on Lloyd steps, reported if reached. Unset iterates until converged.
    /// @range [1, inf) @unset auto
    std::optional<Index> max_iter = {};
    /// Stop when the centres' summed squared shift is below this times the features' mean
    /// variance. Unset stops when a step no longer lowers the inertia measurably.
    /// @range [0, inf) @unset auto
    std::optional<double> tol = {};
    /// "lloyd" and "elkan" both give plain Lloyd steps on all rows from the start; "auto" may
    /// improve a "k-means++" or "pca" start first.
    KMeansAlgorithm algorithm = KMeansAlgorithm::automatic;
    /// Escape poor optima by splitting, merging and shattering clusters. Unset means yes for a
    /// "k-means++" or "pca" start with the "auto" algorithm. @unset auto
    std::optional<bool> repair = {};
    /// One seed gives one result, whatever the thread count.
    Seed random_state = 0;
};

template <Real T>
struct KMeansModel {
    KMeansOptions options;
    /// One centre per row. @shape (n_clusters, n_features)
    Matrix<T> cluster_centers;
    /// Weighted sum of the squared distances from the fitted rows to their centres.
    double inertia = 0;
    /// Lloyd steps on all rows in the run that was kept.
    Index n_iter = 0;
};

template <Real T>
struct KMeansResult {
    KMeansModel<T> model;
    /// The nearest centre of each row. @shape (n_samples) @equals predict
    Rows<Label> labels;
    Report report;
};

/// @throws InvalidInput if an entry is not finite, or X has fewer rows than n_clusters.
template <Real T>
KMeansResult<T> fit(const Data<T>& x, const KMeansOptions& options, const Context& context = {});

/// The nearest centre of each row; ties go to the lowest. Threads may share the model.
template <Real T>
Rows<Label> predict(const KMeansModel<T>& model, const Data<T>& x, const Context& context = {});

/// The distance from each row to each centre.
template <Real T>
Rows<T> transform(const KMeansModel<T>& model, const Data<T>& x, const Context& context = {});

/// Minus the inertia of x about the model's centres, so that more is better.
template <Real T>
double score(const KMeansModel<T>& model, const Data<T>& x, const Context& context = {});

/// An inertia that no partition of x into n_clusters can beat: the scatter that the first
/// n_clusters - 1 principal components leave.
template <Real T>
double lower_bound(const Data<T>& x, const KMeansOptions& options, const Context& context = {});

}  // namespace eckart
