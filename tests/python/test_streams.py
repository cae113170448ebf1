"""IncrementalPCA and OjaPCA, which take rows as they arrive."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn import decomposition

import eckart
from support import assert_same_fit, fitted_attributes, make

both_classes = pytest.mark.parametrize("name", ["IncrementalPCA", "OjaPCA"])


def spiked(rows, columns=30, spreads=(6, 4, 3), seed=0):
    """Return unit noise about 100 plus a few strong directions, and those directions."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(columns, len(spreads))))[0].T
    signal = (rng.normal(size=(rows, len(spreads))) * spreads) @ axes
    return 100 + signal + rng.normal(size=(rows, columns)), axes


def angle(model, axes):
    return subspace_angles(model.components_.T.astype(np.float64), axes.T).max()


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("columns", "batch_size"), [(30, 50), (30, 101), (80, 20)])
def test_equal_batches_give_scikit_learns_model(layout, columns, batch_size):
    X = spiked(305, columns)[0]
    ours = eckart.IncrementalPCA(6, batch_size=batch_size).fit(layout(X))
    theirs = decomposition.IncrementalPCA(6, batch_size=batch_size).fit(X)
    for name, expected in fitted_attributes(theirs).items():
        assert_allclose(getattr(ours, name), expected, rtol=1e-6, atol=1e-8, err_msg=name)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-6)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-7)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.integers(0, 99))
def test_any_weighted_batches_are_exact_when_no_component_is_dropped(sizes, seed):
    X = spiked(8 + sum(sizes), columns=5, seed=seed)[0]
    weights = np.random.default_rng(seed).integers(1, 5, len(X))
    cuts = np.cumsum([8, *sizes[:-1]])
    model = eckart.IncrementalPCA()
    for rows, some in zip(np.split(X, cuts), np.split(weights, cuts), strict=True):
        model.partial_fit(rows, sample_weight=some)
    assert_allclose(model.get_covariance(), np.cov(X.T, fweights=weights), atol=1e-9)
    assert_allclose(model.mean_, np.average(X, axis=0, weights=weights))


def test_a_default_fit_is_exact():
    X = np.random.default_rng(0).normal(size=(2000, 20))
    exact = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    for name in ("IncrementalPCA", "OjaPCA"):
        model = make(name).fit(X)
        assert angle(model, exact.Vh[:3]) < 1e-6
        assert_allclose(model.explained_variance_, exact.S[:3] ** 2 / 1999)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_ojas_angle_shrinks_like_that_of_the_sample(dtype, unit):
    X, axes = spiked(64_000)
    X = (X * unit).astype(dtype)
    model, start = eckart.OjaPCA(3), 0
    for end in (1000, 8000, 64_000):
        model.partial_fit(X[start:end])
        start = end
        assert angle(model, axes) < 3 * angle(eckart.PCA(3).fit(X[:end]), axes)
    assert np.abs(np.sum(model.components_ * axes, axis=1)).min() > 0.999
    assert_allclose(model.explained_variance_ / unit**2, [37, 17, 10], rtol=0.03)


def test_oja_learns_from_single_rows():
    X, axes = spiked(3000, columns=10)
    model = eckart.OjaPCA(3)
    for row in X:
        model.partial_fit(row[None])
    assert angle(model, axes) < 0.1
    assert_allclose(model.var_, X.var(axis=0))


def test_oja_finds_a_weak_component_beside_a_strong_one():
    X, axes = spiked(20_000, spreads=(1000, 3))
    assert angle(eckart.OjaPCA(2).partial_fit(X), axes) < 0.05


def test_oja_takes_sparse_rows_as_it_takes_dense_ones():
    X = sparse.random_array((500, 40), density=0.2, format="csr", rng=0)
    dense = eckart.OjaPCA(3, batch_size=16).fit(X.toarray())
    assert_allclose(
        eckart.OjaPCA(3, batch_size=16).fit(X).components_, dense.components_, atol=1e-8
    )


@both_classes
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_stream_resumes_from_a_file_or_a_pickle(name, dtype, tmp_path):
    first, second = np.split(spiked(400)[0].astype(dtype), 2)
    model = make(name).partial_fit(first)
    model.save(tmp_path / "model")
    copies = [eckart.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    model.partial_fit(second)
    for copy in copies:
        assert_same_fit(copy.partial_fit(second), model)


@both_classes
def test_a_bad_batch_is_named_and_changes_nothing(name):
    X = pd.DataFrame(spiked(100, columns=4)[0], columns=list("abcd"))
    model, before = make(name).partial_fit(X), make(name).partial_fit(X)
    with pytest.raises(ValueError, match="feature names"):
        model.partial_fit(X[list("dcba")])
    with pytest.raises(ValueError, match="n_components has changed from 3 to 2"):
        model.set_params(n_components=2).partial_fit(X)
    X.iloc[77, 2] = np.nan
    with pytest.raises(ValueError, match=r"X\[77, 2\].*NaN"):
        model.set_params(n_components=3).partial_fit(X)
    assert_same_fit(model, before)


@both_classes
def test_batches_without_weight_are_passed_over(name):
    X = spiked(300)[0]
    weights = np.repeat([0, 1, 1], 100)
    model = make(name, batch_size=50).fit(X, sample_weight=weights)
    assert_same_fit(model, make(name, batch_size=50).fit(X[100:]))
