"""The forms that a Dask collection may take, and those that are refused."""

import gc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.utils._param_validation import InvalidParameterError

import eckart
from cluster_support import assert_close_fit, partitioned
from support import parts

pytestmark = pytest.mark.usefixtures("client")

X = parts().round()
FRAME = pd.DataFrame(X).add_prefix("x").astype({"x0": int})


def with_unknown_sizes(array):
    return array[array[:, 0] >= 0]


def sparse_blocks(kind, chunks):
    return da.from_array(X, chunks).map_blocks(kind, meta=sparse.csr_array((0, 0)))


FORMS = {
    "one block": lambda: da.from_array(X, -1),
    "integers": lambda: partitioned(X.astype(np.uint8)),
    "column order": lambda: partitioned(X, kind=np.asfortranarray),
    "cut along columns": lambda: da.from_array(X, (40, 5)),
    "unknown sizes": lambda: with_unknown_sizes(da.from_array(X, (40, 5))),
    "unknown width": lambda: with_unknown_sizes(da.from_array(X.T, (5, 40))).T,
    "sparse, cut along columns": lambda: sparse_blocks(sparse.csc_matrix, (40, 5)),
    "some blocks sparse": lambda: sparse_blocks(
        lambda block: sparse.coo_array(block) if len(block) < 40 else block, (40, -1)
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_array_equals_memory(form):
    model, expected = eckart.PCA(2).fit(FORMS[form]()), eckart.PCA(2).fit(X)
    assert_close_fit(model, expected)
    assert_allclose(model.transform(FORMS[form]()).compute(), expected.transform(X), atol=1e-6)


def test_a_frame_keeps_its_names_and_may_hold_the_weights():
    frame = dd.from_pandas(FRAME, npartitions=4)
    # This leaves a partition empty.
    frame, rows = frame.map_partitions(lambda part: part[part.index >= 30]), FRAME[30:]
    model = eckart.PCA(2).fit(frame, sample_weight=frame["x0"] + 1)
    assert_close_fit(model, eckart.PCA(2).fit(rows, sample_weight=rows["x0"] + 1))
    assert list(model.feature_names_in_) == list(FRAME.columns)
    assert_allclose(model.transform(frame).compute(), model.transform(rows), atol=1e-9)
    with pytest.raises(ValueError, match="feature names should match"):
        model.transform(frame[FRAME.columns[::-1].tolist()])


@pytest.mark.parametrize("rows", [X, FRAME], ids=["array", "frame"])
def test_a_lazy_result_keeps_its_persisted_input_alive(client, rows):
    model = eckart.PCA(2).fit(rows)
    spread = dd.from_pandas(rows, npartitions=2) if rows is FRAME else partitioned(rows)
    lazy = model.transform((2 * spread).persist())
    gc.collect()
    # By the end of a round trip, the scheduler has heard of any future that was dropped.
    client.submit(int).result()
    assert_allclose(lazy.compute(), model.transform(2 * rows), atol=1e-9)


def test_a_float32_frame_stays_float32():
    frame = dd.from_pandas(FRAME.astype(np.float32), npartitions=2)
    assert eckart.PCA(2).fit_transform(frame).compute().dtype == np.float32


@pytest.mark.parametrize("weights", [2.5, np.arange(90) % 3, list(range(90))])
def test_weights_may_be_in_memory(weights):
    model = eckart.PCA(2).fit(partitioned(X), sample_weight=weights)
    assert_close_fit(model, eckart.PCA(2).fit(X, sample_weight=weights))


def test_a_pipeline_stays_on_the_cluster():
    def labels(rows):
        return make_pipeline(eckart.PCA(2), eckart.KMeans(3)).fit_predict(rows)

    assert_array_equal(labels(partitioned(X)).compute(), labels(X))


def test_a_lazy_result_is_that_of_the_model_at_the_call():
    model = eckart.PCA(2).fit(X)
    lazy, expected = model.transform(partitioned(X)), model.transform(X)
    model.components_[:] = 0
    assert_allclose(lazy.compute(), expected, atol=1e-9)


def test_local_threads_give_the_same_bits_as_the_cluster():
    expected = eckart.KMeans(5).fit(partitioned(X))
    with dask.config.set(scheduler="threads"):
        model = eckart.KMeans(5).fit(partitioned(X))
        labels = model.labels_.compute()
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(labels, expected.labels_.compute())


@pytest.mark.parametrize(
    ("rows", "weights", "message"),
    [
        (lambda: da.ones(9), None, "not two-dimensional"),
        (lambda: dask.delayed(X), None, "not two-dimensional"),
        (lambda: da.ones((0, 4)), None, "0 rows and 4 features"),
        (lambda: da.ones((9, 4), dtype=complex), None, "Complex data"),
        (lambda: dd.from_pandas(FRAME.assign(x1="a"), npartitions=2), None, "convert string"),
        (lambda: da.ma.masked_equal(partitioned(X), 0), None, "masked entries"),
        (lambda: partitioned(X), np.ones(89), "89 entries but X has 90 rows"),
        (lambda: partitioned(X), da.ones(91), "91 entries but X has 90 rows"),
        (lambda: partitioned(X), da.ones((90, 1)), "2 dimensions"),
        (lambda: partitioned(X), da.zeros(90), "zero for every row"),
        (lambda: partitioned(X), 60 - da.arange(90), r"sample_weight\[61\] is -1"),
    ],
)
def test_bad_input_is_refused(rows, weights, message):
    with pytest.raises(ValueError, match=message):
        eckart.PCA(2).fit(rows(), sample_weight=weights)


def test_mistakes_that_need_no_data_are_refused_before_it_is_computed():
    unreadable = partitioned(X).map_blocks(lambda block: 1 / 0, meta=X[:0])
    with pytest.raises(InvalidParameterError, match="n_components is -1"):
        eckart.PCA(-1).fit(unreadable)
    with pytest.raises(ValueError, match="5 features"):
        eckart.PCA(2).fit(X).transform(unreadable[:, :5])
    with pytest.raises(ZeroDivisionError):
        eckart.PCA(2).fit(unreadable)


def test_without_sizes_a_lazy_error_names_the_partition():
    bad = X.copy()
    bad[77, 5] = np.inf
    rows = with_unknown_sizes(partitioned(bad, [70]))
    with pytest.raises(ValueError, match=r"X\[77, 5\]"):
        eckart.PCA(2).fit(rows)
    with pytest.raises(ValueError, match=r"partition 1, .*X\[7, 5\]"):
        eckart.PCA(2).fit(X).transform(rows).compute()
