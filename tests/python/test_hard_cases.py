"""Inputs that defeat careless numerics. Expected values are planted or computed here."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, stats

import eckart
from support import assert_same_groups, clouds, misfit


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def centred_svd(X):
    """Return the principal variances and axes."""
    X = X.astype(np.float64)
    _, values, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return values**2 / (len(X) - 1), axes


def test_pca_of_float32_far_from_the_origin(rng):
    X = rng.normal(20_000, [1, 2, 3, 4, 5], (2500, 5)).astype(np.float32)
    assert_allclose(eckart.PCA().fit(X).explained_variance_, centred_svd(X)[0], rtol=1e-3)


def test_pca_whitens_across_nine_orders_of_magnitude(rng):
    spectrum = np.geomspace(1, 1e-9, 7)
    # Columns orthogonal to a constant one are centred.
    basis = np.linalg.qr(np.column_stack([np.ones(900), rng.normal(size=(900, 7))]))[0][:, 1:]
    X = basis * spectrum @ stats.ortho_group.rvs(7, random_state=rng)
    model = eckart.PCA(whiten=True).fit(X)
    assert_allclose(model.singular_values_, spectrum, rtol=1e-3)
    assert_allclose(np.cov(model.transform(X), rowvar=False), np.eye(7), atol=1e-3)


def test_pca_scores_are_projections_on_a_flat_spectrum(rng):
    X = rng.normal(size=(640, 530))
    model = eckart.PCA(10)
    for scores in (model.fit_transform(X), model.transform(X)):
        assert misfit(scores, (X - X.mean(axis=0)) @ model.components_.T) < 1e-8


@pytest.mark.parametrize("solver", ["auto", "full", "covariance_eigh", "arpack", "randomized"])
def test_pca_signs_and_noise_do_not_depend_on_the_solver(rng, solver):
    X = rng.normal(0, [24, 12, 6, 1, 1, 1, 1, 1], (320, 8))
    X = X @ stats.ortho_group.rvs(8, random_state=rng)
    variances, axes = centred_svd(X)
    signed = [axis * np.sign(max(axis, key=abs)) for axis in axes[:3]]
    model = eckart.PCA(3, svd_solver=solver).fit(rng.permutation(X))
    assert_allclose(model.components_, signed, atol=1e-6)
    assert_allclose(model.noise_variance_, variances[3:].mean(), rtol=1e-6)


def test_svd_scores_of_sparse_counts_are_projections(rng):
    X = sparse.csr_array(rng.poisson(0.05, (320, 210)))
    model = eckart.TruncatedSVD(6)
    scores = model.fit_transform(X)
    assert misfit(scores, X @ model.components_.T) < 1e-8


def test_nmf_weights_are_the_best_for_its_components(rng):
    X = rng.random((90, 5)) @ rng.random((5, 28)) + rng.uniform(0, 0.05, (90, 28))
    model = eckart.NMF(5)
    weights = model.fit_transform(X)
    best = np.array([optimize.nnls(model.components_.T, row)[0] for row in X])
    assert misfit(weights @ model.components_, X) < 1.01 * misfit(best @ model.components_, X)
    assert misfit(model.transform(X), weights) < 1e-3


@pytest.mark.parametrize("unit", [1e6, 1e-6])
def test_nmf_does_not_depend_on_the_unit(rng, unit):
    blocks = [np.outer(rng.uniform(0.5, 2, 20), rng.uniform(0.5, 2, 8)) for _ in range(3)]
    X = unit * sparse.block_diag(blocks).toarray()
    model = eckart.NMF(3)
    assert misfit(model.fit_transform(X) @ model.components_, X) < 1e-2


def test_nmf_of_large_int32_counts_with_an_empty_row_and_column(rng):
    counts = rng.integers(50_000, 100_000, (36, 14), dtype=np.int32)
    counts[3] = counts[:, 9] = 0
    # By Perron and Frobenius, the leading singular vectors are an NMF of rank one.
    least = np.linalg.norm(np.linalg.svd(counts, compute_uv=False)[1:])
    model = eckart.NMF(1)
    rebuilt = model.fit_transform(sparse.csr_array(counts)) @ model.components_
    assert_allclose([np.linalg.norm(counts - rebuilt), model.reconstruction_err_], least, rtol=1e-4)


def test_kmeans_separates_float32_neighbours_that_centring_leaves_far_out():
    centres = [[far, far + step] for far in (-10_000, 10_000) for step in (0, 2)]
    X, groups = clouds(centres, 120, 0.02)
    X = X.astype(np.float32)
    model = eckart.KMeans(4).fit(X)
    assert_same_groups(model.labels_, groups)
    assert_array_equal(model.predict(X), model.labels_)


def test_kmeans_sums_millions_of_float32_rows_accurately():
    X, groups = clouds([[0], [100]], 1_500_000, 1)
    X = X.astype(np.float32)
    means = np.bincount(groups, X[:, 0]) / 1_500_000
    model = eckart.KMeans(2).fit(X)
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), means, atol=1e-3)
    assert_allclose(model.inertia_, ((X[:, 0] - means[groups]) ** 2).sum(), rtol=1e-4)


def test_kmeans_counts_a_row_as_often_as_its_weight(rng):
    X, groups = clouds(300 * np.eye(3), 40, 1)
    weights = rng.integers(1, 10, len(X))
    means = np.array([np.average(X, 0, weights * (groups == g)) for g in range(3)])[groups]
    inertia = weights @ ((X - means) ** 2).sum(axis=1)
    model = eckart.KMeans(3).fit(X, sample_weight=weights)
    assert_allclose(model.cluster_centers_[model.labels_], means, atol=1e-9)
    assert_allclose([model.inertia_, -model.score(X, sample_weight=weights)], inertia, rtol=1e-8)


def test_kmeans_with_more_clusters_than_distinct_rows(rng):
    X = np.tile(rng.normal(size=(4, 3)), (25, 1))
    with pytest.warns(UserWarning, match="4 of the 7"):
        model = eckart.KMeans(7).fit(X)
    assert np.isfinite(model.cluster_centers_).all()
    assert_allclose(model.cluster_centers_[model.labels_], X, atol=1e-12)
    assert model.n_iter_ <= 10


def test_kmeans_on_sparse_rows_with_64_bit_indices():
    X, groups = clouds(100 * np.eye(3), 30, 0.1)
    X = sparse.csr_array(X * (X > 1))
    X.indptr, X.indices = X.indptr.astype(np.int64), X.indices.astype(np.int64)
    assert_same_groups(eckart.KMeans(3).fit_predict(X), groups)
