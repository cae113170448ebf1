"""Turns what users pass into views that C++ can read.

Nothing here reads the entries of X: C++ finds NaN, infinity and negative values in its own passes.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from eckart import _native
from eckart._scan import Scan

TableLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix | Scan

_REALS = (np.dtype(np.float64), np.dtype(np.float32))
_PLAIN_TYPES = (np.ndarray, sparse.csr_array, sparse.csr_matrix)


def is_plain(X: Any) -> bool:
    """Tell whether X can skip scikit-learn's checks, which cost far more than a one-row predict."""
    return type(X) in _PLAIN_TYPES and X.dtype in _REALS and X.ndim == 2 and 0 not in X.shape


def is_dask(X: Any) -> bool:
    """Tell whether X is a Dask collection, without importing Dask."""
    return type(X).__module__.startswith("dask.")


def as_matrix(X: Any, estimator: BaseEstimator) -> Any:
    """Return X as a float array or CSR matrix, sharing its memory where it is one already."""
    if is_plain(X) or isinstance(X, Scan):
        return X
    if np.ma.is_masked(X):
        raise ValueError("X has masked entries, which would be read as data; fill or drop them")
    if type(X).__module__.startswith("polars."):
        # check_array cannot see a polars frame's types, and would widen float32.
        X = np.asarray(X)
    dtype = getattr(X, "dtype", None)
    # Also in the other byte order, which check_array would widen.
    is_float32 = isinstance(dtype, np.dtype) and dtype.type is np.float32
    return check_array(
        X,
        accept_sparse="csr",
        dtype=np.float32 if is_float32 else _REALS,
        ensure_all_finite=False,
        estimator=estimator,
        input_name="X",
    )


def feature_names(X: TableLike) -> NDArray[Any] | None:
    """Return the column names that scikit-learn would record."""
    if type(X) in _PLAIN_TYPES:
        return None
    if isinstance(X, Scan):
        return np.array(X.feature_names, dtype=object) if X.feature_names else None
    # Recorded on a bystander, so that a fit that then fails leaves its estimator as it was.
    bystander = BaseEstimator()
    validate_data(bystander, X, skip_check_array=True)
    return getattr(bystander, "feature_names_in_", None)


def as_table(matrix: Any, sample_weight: ArrayLike | None = None) -> _native.Table:
    """Return a view of what `as_matrix` gave."""
    if isinstance(matrix, Scan):
        weights = None if sample_weight is None else as_weights(sample_weight, matrix.shape[0])
        return matrix._opened.table(weights)
    if isinstance(matrix, np.ndarray):
        table = _native.dense(matrix if matrix.flags.aligned else matrix.copy())
    else:
        index = np.int32 if matrix.indices.dtype == matrix.indptr.dtype == np.int32 else np.int64
        table = _native.csr(
            _contiguous(matrix.data, matrix.dtype),
            _contiguous(matrix.indices, index),
            _contiguous(matrix.indptr, index),
            *matrix.shape,
        )
    if sample_weight is None:
        return table
    return table.weighted(as_weights(sample_weight, matrix.shape[0]))


def as_weights(sample_weight: ArrayLike, n_samples: int) -> NDArray[np.float64]:
    weights = np.asarray(sample_weight)
    if weights.ndim > 1 or weights.dtype.kind == "c":
        raise ValueError(
            f"sample_weight is {weights.dtype} of shape {weights.shape}; "
            "use one real number for each row"
        )
    if weights.ndim == 0:
        weights = np.full(n_samples, weights)
    return _contiguous(weights, np.float64)


def _contiguous(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()
