"""Files as data that stays on disk. NumPy is imported only by the calls that need it."""

from __future__ import annotations

import errno
import glob
import os
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from eckart import _native

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Scan:
    """A table that estimators read block by block, within a memory budget. `scan` makes one."""

    def __init__(self, opened: _native.Scan) -> None:
        self._opened = opened

    @property
    def shape(self) -> tuple[int, int]:
        return self._opened.shape

    @property
    def dtype(self) -> str:
        """The precision of fits and results: "float32" or "float64"."""
        return "float32" if self._opened.is_float32 else "float64"

    @property
    def is_sparse(self) -> bool:
        return self._opened.is_sparse

    @property
    def memory(self) -> int:
        """The budget in bytes."""
        return self._opened.memory

    @property
    def feature_names(self) -> list[str] | None:
        return self._opened.feature_names or None

    def row_ids(self, start: int | None = None, stop: int | None = None) -> list[str] | None:
        """Return a slice of a CSV file's ids or a svmlight file's labels, if there are any."""
        rows = range(self.shape[0])[start:stop]
        return self._opened.row_ids(rows.start, len(rows)) if self._opened.has_row_ids else None

    def __repr__(self) -> str:
        rows, columns = self.shape
        kind = f"sparse {self.dtype}" if self.is_sparse else self.dtype
        return f"<eckart.Scan of {self._opened.source}: {rows} x {columns}, {kind}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("a scan is never loaded whole; pass it straight to an eckart estimator")

    def _check_names(self, estimator: Any) -> None:
        """Hold the columns' names against those of the fit, by scikit-learn's rules."""
        fitted = getattr(estimator, "feature_names_in_", None)
        names, kind = self.feature_names, type(estimator).__name__
        if fitted is None and names is not None:
            message = f"X has feature names, but {kind} was fitted without feature names"
        elif fitted is not None and names is None:
            message = (
                f"X does not have valid feature names, but {kind} was fitted with feature names"
            )
        elif fitted is not None and names != list(fitted):
            raise ValueError(
                "The feature names should match those that were passed during fit; "
                "pass columns=model.feature_names_in_ to scan to pick them by name"
            )
        else:
            return
        warnings.warn(message, stacklevel=5)

    def _map(
        self, function: Callable[[Any], NDArray[Any]], table: _native.Table
    ) -> tuple[NDArray[Any], float]:
        """Return a function's number for each row, and their mean under the table's weights."""
        from scipy.sparse import csr_array

        width = self.shape[1]

        def on_piece(values: NDArray[Any], *indices: NDArray[Any]) -> NDArray[Any]:
            if not indices:
                return function(values.reshape(-1, width))
            columns, offsets = indices
            shape = len(offsets) - 1, width
            return function(csr_array((values, columns, offsets - offsets[0]), shape=shape))

        return _native.map_scan(table, on_piece)


def scan(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    memory: str | int | None = None,
    *,
    header: bool | None = None,
    id_column: str | int | None = None,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
    zero_based: bool | None = None,
    n_features: int | None = None,
) -> Scan:
    """Open files as one table that stays on disk, to be passed wherever X is.

    Results for each row, such as `labels_`, are then arrays backed by temporary files. A .npy file
    of float32 or float64 rows is used where it is; anything else is parsed now, once.

    Parameters
    ----------
    paths : path, pattern or several of those
        .npy, CSV, Matrix Market, svmlight or IDX files, gzipped or not. A pattern's matches come
        in order of name, with part-2 before part-10.
    memory : str or int, optional
        What a fit may hold, such as "500M" or a number of bytes. The default is up to half of what
        the process can still take.
    header : bool, optional
        Whether the first line of a CSV file names the columns.
    id_column : str or int, optional
        The CSV column that identifies the rows, by name or by number from 1. "" means none.
    encoding : str, optional
        The encoding of text that is not UTF-8.
    columns : sequence of str, optional
        If the files name their columns, only these are read, in this order.
    zero_based : bool, optional
        Whether svmlight indices count from 0. By default they do if one is 0.
    n_features : int, optional
        The number of columns in svmlight files, if their highest index does not tell.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    reading = _native.Reading(
        header=header,
        id=None if id_column is None else str(id_column),
        encoding=encoding,
        array=None,
        columns=[] if columns is None else list(columns),
        zero_based=zero_based,
        n_features=n_features,
    )
    files = [file for path in given for file in _files_for(os.fspath(path))]
    opened = _native.scan(files, None if memory is None else str(memory), reading)
    for message in opened.warnings:
        warnings.warn(message, stacklevel=2)
    return Scan(opened)


def _files_for(pattern: str) -> list[str]:
    if pattern == "-" or Path(pattern).exists():
        return [pattern]
    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute one)
    if not matches:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), pattern)
    return sorted(matches, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
