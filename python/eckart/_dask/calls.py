"""An estimator's calls, where X is a Dask collection."""

from collections.abc import Callable
from math import isnan
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from eckart import _native
from eckart._dask import blocks, tasks
from eckart._dask.blocks import RowFunction, precision_of
from eckart._dask.executor import DaskExecutor
from eckart._dask.partitions import Partitions
from eckart._dask.scheduler import Scheduler
from eckart._input import as_table


def header(X: Any, n_features: int) -> Any:
    """Return the columns of X with no rows. An array that does not know has `n_features`."""
    _check_is_table(X)
    if not isinstance(X, da.Array):
        return X._meta
    return np.empty((0, n_features if isnan(X.shape[1]) else X.shape[1]))


def fit(
    run: Callable[[_native.Table], _native.Fit], operation: str | None, X: Any, sample_weight: Any
) -> tuple[_native.Fit, da.Array | None, dict[str, da.Array]]:
    """Return the fit, what the operation gives for X, and the results that are kept for each row.

    Those come from the held partitions, so X is not computed again, and not from the fit's row
    state, which Dask could not make again after a checkpoint.
    """
    with Scheduler() as scheduler:
        partitions = Partitions(scheduler, X, sample_weight)
        fitted = run(DaskExecutor(partitions).table())
        held = partitions.as_array()
        # Started now, so that an estimator holds its labels on the cluster, and not X.
        kept = {
            name: apply(fitted.model, equal, held, partitions.cols).persist()
            for name, equal in fitted.kept_operations().items()
        }
        results = {equal: kept[name] for name, equal in fitted.kept_operations().items()}
        if operation is not None and operation not in results:
            results[operation] = apply(fitted.model, operation, held, partitions.cols)
        return fitted, None if operation is None else results[operation], kept


def evaluate(run: Callable[[_native.Table], Any], X: Any, sample_weight: Any) -> Any:
    """Return the number that C++ finds by passes over X."""
    _check_is_table(X)
    with Scheduler() as scheduler:
        return run(DaskExecutor(Partitions(scheduler, X, sample_weight)).table())


def apply(
    model: _native.Model, operation: str, X: Any, n_features: int, sample_weight: Any = None
) -> Any:
    """Return an operation's number, or a lazy array of its results for each row."""
    function = _Operation(model, operation)
    example = _try_one_row(function, X, n_features)
    if isinstance(example, float):
        return evaluate(lambda table: model.apply(operation, table), X, sample_weight)
    return blocks.map_rows(function, X, example)


def map_rows(function: RowFunction, X: Any, n_features: int) -> da.Array:
    """Return a lazy array of a function's results for each row."""
    return blocks.map_rows(function, X, _try_one_row(function, X, n_features))


def mean(values: da.Array, sample_weight: Any) -> float:
    """Return the weighted mean of one value for each row."""
    with Scheduler() as scheduler:
        x = Partitions(scheduler, values[:, None], sample_weight)
        parts = scheduler.start_each(tasks.weighted_total, zip(x.matrices, x.places, strict=True))
        total, weight = np.sum(scheduler.gather(parts), axis=0)
        return float(total / weight)


def _check_is_table(X: Any) -> None:
    # The type is asked, since a Delayed has every attribute.
    if not hasattr(type(X), "ndim") or X.ndim != 2:
        raise ValueError(
            f"X is a Dask {type(X).__name__} that is not two-dimensional; use an array or a data "
            "frame with a row for each sample"
        )


def _try_one_row(function: RowFunction, X: Any, n_features: int) -> Any:
    """Return the result for a made-up row, which shows its type and checks the width of X."""
    return function(np.ones((1, header(X, n_features).shape[1]), precision_of(X)), 0)


class _Operation:
    """A model's operation as it is now, in a form that pickles."""

    def __init__(self, model: _native.Model, operation: str) -> None:
        self._method_name, self._operation = model.method_name, operation
        self._options = model.options()
        self._fields = {name: np.array(value) for name, value in model.fields().items()}

    def __call__(self, matrix: Any, first_row: int) -> NDArray[Any]:
        method = _native.find_method(self._method_name)
        model = method.model(matrix.dtype == np.float32, self._options, self._fields)
        result: NDArray[Any] = _native.apply_from(
            model, self._operation, as_table(matrix), first_row
        )
        return result
