"""Every method that scales gives on a cluster what it gives in memory."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits

import eckart
from cluster_support import assert_close_fit, partitioned
from support import NAMES, clouds, make, parts

pytestmark = pytest.mark.usefixtures("client")

every_class = pytest.mark.parametrize("name", [n for n in NAMES if make(n)._method.scales])
every_kind = pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])

ROW_OPERATIONS = ["transform", "predict", "score_samples"]


@every_class
@pytest.mark.parametrize(
    ("kind", "dtype", "tolerance"),
    [(np.asarray, np.float32, 1e-3), (sparse.csr_array, np.float64, 1e-6)],
)
def test_fit_and_every_operation_equal_memory(name, kind, dtype, tolerance):
    X = parts(dtype=dtype)
    spread = partitioned(X, kind=kind)
    model, expected = make(name).fit(spread), make(name).fit(X)
    assert_close_fit(model, expected, tolerance)

    pairs = [
        (getattr(model, operation)(spread), getattr(model, operation)(X))
        for operation in ROW_OPERATIONS
        if hasattr(model, operation)
    ]
    if hasattr(model, "inverse_transform"):
        pairs.append((model.inverse_transform(pairs[0][0]), model.inverse_transform(pairs[0][1])))
    for lazy, eager in pairs:
        assert isinstance(lazy, da.Array)
        assert (lazy.shape, lazy.dtype) == (eager.shape, eager.dtype)
        assert_allclose(lazy.compute(), eager, atol=tolerance * np.abs(eager).max())

    weights = np.arange(len(X)) % 4
    for operation in ("score", "lower_bound"):
        if call := getattr(model, operation, None):
            number = call(X, sample_weight=weights)
            assert call(spread, sample_weight=weights) == pytest.approx(number, rel=tolerance)


@every_class
def test_weights_equal_memory(name):
    # The first two partitions have no weight at all.
    X, weights = parts(), np.where(np.arange(90) < 3, 0, np.arange(90) % 4)
    model = make(name).fit(partitioned(X), sample_weight=da.from_array(weights, 17))
    assert_close_fit(model, make(name).fit(X, sample_weight=weights))


@every_class
def test_a_model_outlives_its_fit(name, tmp_path):
    X = parts()
    model = make(name)
    scores = model.fit_transform(partitioned(X, [40]))
    assert isinstance(scores, da.Array)
    expected = model.transform(X)
    assert_allclose(scores.compute(), expected, atol=1e-6)

    model.save(tmp_path / "model.safetensors")
    pickled = pickle.dumps(model)
    assert b"dask" not in pickled
    for twin in (pickle.loads(pickled), eckart.load(tmp_path / "model.safetensors")):
        assert_array_equal(twin.transform(X), expected)
    assert clone(model).get_params() == model.get_params()


@every_class
def test_a_bad_entry_is_named_by_its_row_in_the_whole(name):
    X = parts()
    model = make(name).fit(X)
    X[77, 5] = np.nan
    with pytest.raises(ValueError, match=r"X\[77, 5\].*NaN"):
        make(name).fit(partitioned(X))
    with pytest.raises(ValueError, match=r"X\[77, 5\].*NaN"):
        model.transform(partitioned(X)).compute()


def test_labels_are_lazy():
    model = eckart.KMeans(3)
    labels = model.fit_predict(partitioned(parts()))
    for lazy in (labels, model.labels_):
        assert isinstance(lazy, da.Array)
        assert_array_equal(lazy.compute(), model.predict(parts()))


@every_kind
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("PCA", {"svd_solver": "randomized", "iterated_power": 2}),
        ("KMeans", {"init": "random", "n_init": 1, "max_iter": 5, "tol": 0}),
        ("NMF", {"init": "random", "max_iter": 5, "tol": 0}),
        ("NMF", {"init": "random", "max_iter": 5, "tol": 0, "beta_loss": "kullback-leibler"}),
    ],
)
def test_fixed_steps_agree_to_rounding(name, parameters, kind):
    X = np.random.default_rng(0).random((1000, 300))
    # Enough partitions for two levels of merges.
    model = make(name, 4, **parameters).fit(partitioned(X, range(100, 1000, 100), kind))
    assert_close_fit(model, make(name, 4, **parameters).fit(X), 1e-9)


@pytest.mark.parametrize(
    ("name", "size", "loss"), [("KMeans", 10, "inertia_"), ("NMF", 5, "reconstruction_err_")]
)
def test_default_fits_to_rows_sorted_by_class_are_as_good(name, size, loss):
    X, classes = load_digits(return_X_y=True)
    by_class = partitioned(X[np.argsort(classes, kind="stable")], [900])

    def mean_loss(rows, seeds):
        return np.mean([getattr(make(name, size, random_state=s).fit(rows), loss) for s in seeds])

    assert mean_loss(by_class, range(3)) <= 1.001 * mean_loss(X, range(12))


def test_sampled_starts_find_clusters_that_each_lie_in_one_partition():
    X, _ = clouds(np.random.default_rng(1).normal(0, 3, (12, 4)), 3000, spread=1)
    shuffled = np.random.default_rng(2).permutation(X)
    inertia = eckart.KMeans(12).fit(partitioned(X, [9000, 18_000, 27_000])).inertia_
    assert inertia == pytest.approx(eckart.KMeans(12).fit(shuffled).inertia_, rel=1e-3)
