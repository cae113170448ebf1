"""Every layout and container of the same numbers gives the same fit."""

import gc
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from support import NAMES, make, parts

pytestmark = pytest.mark.parametrize("name", NAMES)
both_precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


def with_indices(X, columns, offsets):
    matrix = sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(columns), matrix.indptr.astype(offsets)
    return matrix


def halved_and_shuffled(X):
    """Return CSR in which each entry is stored as two halves, in no order."""
    rows, columns = (np.tile(positions, 2) for positions in X.nonzero())
    order = np.lexsort([np.random.default_rng(0).random(len(rows)), rows])
    offsets = np.append(0, np.bincount(rows).cumsum())
    return sparse.csr_array((X[rows, columns][order] / 2, columns[order], offsets), X.shape)


FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "padded rows": lambda X: np.hstack([X, X * np.nan])[:, : X.shape[1]],
    "rows reversed": lambda X: X[::-1].copy()[::-1],
    "columns reversed": lambda X: X[:, ::-1].copy()[:, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "other byte order": lambda X: X.astype(X.dtype.newbyteorder()),
    "pandas": pd.DataFrame,
    "polars": lambda X: pl.DataFrame(X, orient="row"),
    "csr_matrix": sparse.csr_matrix,
    "64-bit indices": lambda X: with_indices(X, np.int64, np.int64),
    "mixed indices": lambda X: with_indices(X, np.int32, np.int64),
    "repeated entries": halved_and_shuffled,
    **{
        kind: getattr(sparse, f"{kind}_array")
        for kind in ("csr", "csc", "coo", "lil", "dok", "bsr")
    },
}


def distances(scores):
    """Return what is left of scores when the order of their columns is forgotten."""
    return np.sort(scores, axis=1)


@both_precisions
@pytest.mark.parametrize("form", FORMS)
def test_forms_agree(name, form, dtype):
    X = parts(dtype=dtype)
    expected = make(name).fit_transform(X)
    model = make(name)
    for scores in (model.fit_transform(FORMS[form](X)), model.transform(FORMS[form](X))):
        assert scores.dtype == dtype
        assert_allclose(distances(scores), distances(expected), atol=2e-3 * expected.max())


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, np.ndarray.tolist])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, np.int64])
def test_whole_numbers_become_float64(name, dtype, container):
    X = parts().astype(dtype)
    scores = make(name, 2).fit_transform(container(X))
    assert scores.dtype == np.float64
    assert_array_equal(scores, make(name, 2).fit_transform(container(X.astype(np.float64))))


def test_one_row_broadcast_to_many(name):
    X = parts()
    model = make(name).fit(X)
    repeated = np.broadcast_to(X[0], (50, 12))
    assert_allclose(model.transform(repeated), model.transform(repeated.copy()), atol=1e-12)


@both_precisions
def test_results_have_the_precision_of_the_input(name, dtype):
    other = np.float32 if dtype == np.float64 else np.float64
    model = make(name).fit(parts(dtype=other))
    scores = model.transform(parts(dtype=dtype))
    assert scores.dtype == dtype
    assert_allclose(scores, model.transform(parts(dtype=other)), atol=1e-3)


def test_a_float32_model_sees_all_of_a_float64_input(name):
    X = parts()
    model = make(name).fit(X.astype(np.float32))
    rounded = X.astype(np.float32).astype(np.float64)
    assert not np.array_equal(model.transform(rounded * (1 + 1e-10)), model.transform(rounded))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_python_copies_neither_input_nor_result(name, container):
    X = container(parts(60_000, dtype=np.float32))
    model = make(name).fit(X[:90])
    tracemalloc.start()
    try:
        model.fit_transform(X)
        model.transform(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50_000


def test_results_outlive_their_estimator(name):
    model = make(name)
    scores = model.fit_transform(parts())
    arrays = [scores, *(v for v in vars(model).values() if isinstance(v, np.ndarray))]
    expected = [array.copy() for array in arrays]
    del model
    gc.collect()
    make(name).fit_transform(parts(seed=1))
    np.testing.assert_equal(arrays, expected)
    assert all(array.flags.writeable for array in arrays)


def test_strided_read_only_input_and_weights_are_left_alone(name):
    storage = read_only(np.random.default_rng(2).uniform(0.2, 1, (100, 15)))
    before = storage.copy()
    X, weights = storage[1::2, ::3], storage[::2, 1]
    scores = make(name, 2).fit_transform(X, sample_weight=weights)
    assert_array_equal(scores, make(name, 2).fit_transform(X.copy(), sample_weight=weights.copy()))
    assert_array_equal(storage, before)


def test_repeated_sparse_entries_are_left_alone(name):
    X = halved_and_shuffled(parts())
    before = [X.data.copy(), X.indices.copy(), X.indptr.copy()]
    make(name).fit(X).transform(X)
    np.testing.assert_equal([X.data, X.indices, X.indptr], before)


@pytest.mark.parametrize(("part", "position"), [("indices", 5), ("indptr", 5), ("indptr", -1)])
def test_a_broken_sparse_matrix_is_refused(name, part, position):
    X = sparse.csr_array(parts())
    getattr(X, part)[position] = 10**6
    with pytest.raises(ValueError, match="sparse X"):
        make(name).fit(X)


def test_masked_entries_are_refused(name):
    with pytest.raises(ValueError, match="masked"):
        make(name).fit(np.ma.masked_equal(parts(), 0))


def test_missing_cells_of_a_frame_are_refused(name):
    frame = pd.DataFrame(parts()).astype("Float64")
    frame.iloc[4, 7] = pd.NA
    with pytest.raises(ValueError, match=r"X\[4, 7\].*NaN"):
        make(name).fit(frame)


@pytest.mark.parametrize(
    "weights", [np.ones(89), np.ones((90, 1)), -np.ones(90), np.zeros(90), np.nan, np.full(90, 1j)]
)
def test_bad_weights_are_refused(name, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        make(name).fit(parts(), sample_weight=weights)
