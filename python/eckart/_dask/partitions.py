"""A collection computed once, and held on the workers as matrices that passes read in place."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da
import numpy as np

from eckart import _native
from eckart._dask import tasks
from eckart._dask.blocks import Blocks, precision_of
from eckart._dask.scheduler import Scheduler, unique
from eckart._input import as_weights, is_dask


class Partitions:
    """Handles of the partitions that have rows, and the sizes of the whole."""

    def __init__(self, scheduler: Scheduler, X: Any, sample_weight: Any) -> None:
        self.scheduler = scheduler
        self.dtype = precision_of(X)
        grid = self._start(X)
        surveys: list[tasks.Survey] = scheduler.gather(self._each(tasks.survey, grid))
        filled = [index for index, found in enumerate(surveys) if found.rows]
        #: The rows in each partition of X, empty ones too.
        self.sizes = tuple(found.rows for found in surveys)
        self.first_rows = list(accumulate((self.sizes[index] for index in filled), initial=0))
        self.rows = self.first_rows[-1]
        self.cols = surveys[filled[0] if filled else 0].cols
        self.stored = sum(found.stored for found in surveys)
        self.is_sparse = any(surveys[index].is_sparse for index in filled)
        for index in filled:
            if surveys[index].cols != self.cols:
                raise ValueError(
                    f"partition {index} of X has {surveys[index].cols} features, but those before "
                    f"it have {self.cols}"
                )

        # A block that will do is used itself: under a second key, Dask would count it twice.
        unfit = [index for index in filled if not self._is_usable(surveys[index])]
        arguments = [(self.dtype, self.is_sparse, *grid[index]) for index in unfit]
        joined = dict(zip(unfit, self._each(tasks.join, arguments), strict=True))
        self.matrices = [joined.get(index, grid[index][0]) for index in filled]
        self.places = self._place([surveys[index] for index in filled], sample_weight)
        if sample_weight is not None and filled:
            positive = self._each(tasks.has_weight, [(place,) for place in self.places])
            _native.check_any_weight(any(scheduler.gather(positive)))

    def as_array(self) -> da.Array:
        """Return the held rows, with the chunks of X along them."""
        name = unique("held")
        matrices = iter(self.matrices)
        empty = np.empty((0, self.cols), self.dtype)
        graph = {(name, i, 0): next(matrices) if n else empty for i, n in enumerate(self.sizes)}
        return da.Array(graph, name, (self.sizes, (self.cols,)), meta=empty)

    def _is_usable(self, found: tasks.Survey) -> bool:
        has_type = found.usable_as is not None and found.usable_as == self.dtype
        return has_type and found.is_sparse == self.is_sparse

    def _start(self, collection: Any) -> list[Any]:
        """Return the handles of the blocks in each partition."""
        blocks = Blocks(collection, optimize=True)
        handles = iter(self.scheduler.start(blocks.graph, [k for row in blocks.keys for k in row]))
        return [[next(handles) for _ in row] for row in blocks.keys]

    def _each(self, function: Any, arguments: list[Any]) -> list[Any]:
        return self.scheduler.start_each(function, arguments)

    def _place(self, surveys: list[tasks.Survey], sample_weight: Any) -> list[Any]:
        # The transpose of a sparse matrix has a value and a row number for each entry.
        entry_bytes = self.dtype.itemsize + 4 if self.is_sparse else 0
        weights = self._cut_weights(sample_weight)
        arguments = [
            (matrix, self.first_rows[index], entry_bytes * surveys[index].stored, weights[index])
            for index, matrix in enumerate(self.matrices)
        ]
        return self._each(tasks.place, arguments)

    def _cut_weights(self, sample_weight: Any) -> list[Any]:
        """Return each partition's weights, or their handle, however sample_weight is divided."""
        spans = list(pairwise(self.first_rows))
        if sample_weight is None:
            return [None] * len(spans)
        if not is_dask(sample_weight):
            if np.ndim(sample_weight) == 0:
                number = as_weights(sample_weight, 1)[0]
                return self._each(np.full, [(last - first, number) for first, last in spans])
            weights = as_weights(sample_weight, self.rows)
            _native.check_weight_count(len(weights), self.rows)
            return [weights[first:last] for first, last in spans]
        if sample_weight.ndim != 1:
            raise ValueError(
                f"sample_weight has {sample_weight.ndim} dimensions; use one number for each row"
            )
        grid = self._start(sample_weight)
        edges = list(accumulate(self.scheduler.gather(self._each(len, grid)), initial=0))
        _native.check_weight_count(edges[-1], self.rows)
        arguments = []
        for first, last in spans:
            low, high = bisect_right(edges, first) - 1, bisect_left(edges, last)
            blocks = [row[0] for row in grid[low:high]]
            arguments.append((first - edges[low], last - first, *blocks))
        return self._each(tasks.cut_weights, arguments)
