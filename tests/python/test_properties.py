"""What must hold for any small table, ties, duplicates and empty lines included."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import eckart

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@st.composite
def problems(draw):
    """Return whole numbers, the same in some unit and container, that unit, and a size."""
    shape = draw(st.tuples(st.integers(2, 24), st.integers(1, 9)))
    X = draw(arrays(np.int8, shape, elements=st.integers(0, 9))).astype(np.float64)
    unit = draw(st.sampled_from([1, 1e-12, 1e12]))
    container = draw(st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_array]))
    return X, container(X * unit), unit, draw(st.integers(1, min(shape)))


@quick
@given(problems(), st.sampled_from(["auto", "full", "covariance_eigh", "arpack", "randomized"]))
def test_pca_leaves_the_least_residual(problem, solver):
    X, given_X, unit, k = problem
    model = eckart.PCA(k, svd_solver=solver)
    rebuilt = model.inverse_transform(model.fit_transform(given_X)) / unit
    spectrum = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    assert_allclose(model.components_ @ model.components_.T, np.eye(k), atol=1e-9)
    assert_allclose(model.singular_values_ / unit, spectrum[:k], atol=1e-6)
    assert_allclose(np.linalg.norm(X - rebuilt), np.linalg.norm(spectrum[k:]), atol=1e-6)


@quick
@given(problems(), st.sampled_from(["auto", "arpack", "randomized"]))
def test_truncated_svd_leaves_the_least_residual(problem, algorithm):
    X, given_X, unit, k = problem
    model = eckart.TruncatedSVD(k, algorithm=algorithm)
    rebuilt = model.inverse_transform(model.fit_transform(given_X)) / unit
    spectrum = np.linalg.svd(X, compute_uv=False)
    assert_allclose(model.singular_values_ / unit, spectrum[:k], atol=1e-6)
    assert_allclose(np.linalg.norm(X - rebuilt), np.linalg.norm(spectrum[k:]), atol=1e-6)


@quick
@given(problems(), st.sampled_from(["k-means++", "random", "pca"]))
def test_kmeans_ends_at_a_fixed_point_above_its_bound(problem, init):
    X, given_X, unit, k = problem
    model = eckart.KMeans(k, init=init, tol=0).fit(given_X)
    centres, inertia = model.cluster_centers_ / unit, model.inertia_ / unit**2
    distances = cdist(X, centres, "sqeuclidean")
    assert_allclose(distances[np.arange(len(X)), model.labels_], distances.min(axis=1), atol=1e-9)
    assert_allclose(inertia, distances.min(axis=1).sum(), atol=1e-9)
    for label in np.unique(model.labels_):
        assert_allclose(centres[label], X[model.labels_ == label].mean(axis=0), atol=1e-9)
    assert model.lower_bound(given_X) / unit**2 <= inertia + 1e-9


@quick
@given(problems())
def test_nmf_is_non_negative_and_reports_its_error(problem):
    X, given_X, unit, k = problem
    model = eckart.NMF(k)
    weights = model.fit_transform(given_X)
    assert weights.min() >= 0
    assert model.components_.min() >= 0
    error = np.linalg.norm(X - weights @ model.components_ / unit)
    assert_allclose(model.reconstruction_err_ / unit, error, atol=1e-5)
    spectrum = np.linalg.svd(X, compute_uv=False)
    assert (
        np.linalg.norm(spectrum[k:]) - 1e-6 <= error <= 1.01 * np.linalg.norm(spectrum[1:]) + 1e-3
    )


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore:.*parts are zero")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("beta_loss", [2, 1])
def test_nmf_ends_where_only_rounding_moves_the_loss(dtype, beta_loss):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        repeats = rng.random((3, 40))[rng.integers(3, size=100)]
        for X in (repeats, rng.random((2, 1)), rng.random((400, 6)) < 0.1):
            model = eckart.NMF(min(3, *X.shape), beta_loss=beta_loss).fit(X.astype(dtype))
            assert model.n_iter_ < 2500
