#pragma once

#include <eckart/core.hpp>

namespace eckart {

enum class BetaLoss {
    frobenius,
    /// @name kullback-leibler
    kullback_leibler,
    /// @name itakura-saito
    itakura_saito,
};

enum class NmfInit { random, nndsvd, nndsvda, nndsvdar, custom };

enum class NmfSolver { automatic, cd, mu };

/// Non-negative matrix factorization: X ~ W H with W, H >= 0.
///
/// Finds additive parts, such as topics in word counts. The result is a local minimum. An
/// iteration reads X once and costs O(nnz k + (n + d) k^2) for the Frobenius and Kullback-Leibler
/// losses, and O(n d k) for the others.
///
///     auto nmf = fit(dense(ptr, n, d), NmfOptions{.n_components = 20});
///     auto weights = transform(nmf.model, new_rows);
///
/// Lee and Seung (2001); Cichocki and Phan (2009); Boutsidis and Gallopoulos (2008); Ang and
/// Gillis (2019).
/// @python NMF @command nmf @family nonnegative @scales @nonnegative
/// @also_takes verbose shuffle
struct NmfOptions {
    /// Number of parts, k. Unset means that of a custom start, or else one per feature.
    /// @range [1, inf) @unset auto
    std::optional<Index> n_components = {};
    /// The start. The "nndsvd" kinds come from the SVD, with zeros kept, set to the mean ("a") or
    /// to small random values ("ar"). Unset uses the SVD wherever X has k singular values.
    std::optional<NmfInit> init = {};
    /// "cd" is accelerated HALS, for the Frobenius loss; "mu" is the Lee-Seung updates; "auto" is
    /// HALS where it applies, and otherwise those updates with momentum.
    NmfSolver solver = NmfSolver::automatic;
    /// Misfit between X and W H, by name or as the beta of a beta-divergence. Kullback-Leibler
    /// suits counts, Itakura-Saito power spectra. @real_range (-inf, inf)
    std::variant<BetaLoss, double> beta_loss = BetaLoss::frobenius;
    /// Stop when ten iterations lower the loss by less than this fraction. Zero runs to max_iter.
    /// @range [0, inf)
    double tol = 1e-4;
    /// Reaching this limit is reported, not thrown. @range [1, inf)
    Index max_iter = 5000;
    /// Strength of the penalty on W, per feature. @range [0, inf) @python alpha_W
    double alpha_w = 0;
    /// Strength of the penalty on H, per row of X. Unset means that of W.
    /// @range [0, inf) @unset same @python alpha_H
    std::optional<double> alpha_h = {};
    /// Share of each penalty that is L1; the rest is L2. @range [0, 1]
    double l1_ratio = 0;
    /// One seed gives one result, whatever the thread count.
    Seed random_state = 0;
    /// W of a custom start. @fit_argument W
    std::optional<Matrix<double>> initial_weights = {};
    /// H of a custom start. @fit_argument H
    std::optional<Matrix<double>> initial_components = {};
};

template <Real T>
struct NmfModel {
    NmfOptions options;
    /// H, one part per row. @shape (n_components, n_features)
    Matrix<T> components;
    /// The square root of twice the loss, without penalties: |X - W H| for the Frobenius loss.
    double reconstruction_err = 0;
    /// Iterations run.
    Index n_iter = 0;
};

template <Real T>
struct NmfResult {
    NmfModel<T> model;
    /// W, as transform() gives it. @shape (n_samples, n_components) @equals transform
    Rows<T> weights;
    Report report;
};

/// @throws InvalidInput if an entry is negative or not finite.
template <Real T>
NmfResult<T> fit(const Data<T>& x, const NmfOptions& options, const Context& context = {});

/// Finds W for new rows with H held fixed. Threads may share the model.
template <Real T>
Rows<T> transform(const NmfModel<T>& model, const Data<T>& x, const Context& context = {});

/// The rows W H.
template <Real T>
Rows<T> inverse_transform(const NmfModel<T>& model, const Data<T>& weights,
                          const Context& context = {});

}  // namespace eckart
