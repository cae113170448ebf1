"""A Dask array or data frame as partitions of whole rows, which are still to be computed."""

from collections.abc import Callable
from itertools import accumulate
from math import isnan
from typing import Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef
from numpy.typing import NDArray

from eckart._dask import tasks
from eckart._dask.scheduler import unique

#: Takes a partition's matrix and its first row, and returns something for each row.
RowFunction = Callable[[Any, int], NDArray[Any]]


class Blocks:
    """The blocks of a collection, as keys of a graph. A row of `keys` is a partition."""

    def __init__(self, collection: Any, optimize: bool) -> None:
        grid = np.array(collection.to_delayed(optimize_graph=optimize), object)
        self.first = grid.flat[0]
        self.graph = self.first.dask
        self.keys = [[block.key for block in row] for row in grid.reshape(len(grid), -1)]


def map_rows(function: RowFunction, X: Any, example: Any) -> da.Array:
    """Return a lazy array of the function's results, whose rows are like those of `example`."""
    is_array = isinstance(X, da.Array)
    # Optimizing an array's graph now would let go of the futures in it.
    blocks = Blocks(X, optimize=not is_array)
    sizes = X.chunks[0] if is_array else (np.nan,) * len(blocks.keys)
    name, shared = unique("rows"), unique("model")
    common = TaskRef(shared), precision_of(X), example[:0]
    layer: dict[Any, Any] = {shared: DataNode(shared, function)}
    for index, first_row in enumerate(accumulate(sizes[:-1], initial=0)):
        key = (name, index, *[0] * (example.ndim - 1))
        inputs = map(TaskRef, blocks.keys[index])
        layer[key] = Task(key, _map_partition, *common, index, first_row, *inputs)
    graph = HighLevelGraph.from_collections(name, layer, dependencies=[blocks.first])
    chunks = (sizes, *((size,) for size in example.shape[1:]))
    return da.Array(graph, name, chunks, meta=example[:0])


def precision_of(X: Any) -> np.dtype[Any]:
    """Return float32 if that is the common type of the columns, and otherwise float64."""
    kinds = [X.dtype] if isinstance(X, da.Array) else list(X.dtypes)
    is_numeric = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)
    is_float32 = bool(kinds) and is_numeric and np.result_type(*kinds).type is np.float32
    return np.dtype(np.float32 if is_float32 else np.float64)


@tasks.on_one_thread
def _map_partition(
    function: RowFunction,
    dtype: np.dtype[Any],
    empty: NDArray[Any],
    index: int,
    first_row: float,
    *blocks: Any,
) -> NDArray[Any]:
    if blocks[0].shape[0] == 0:
        return empty
    if not isnan(first_row):
        return function(tasks.join(dtype, False, *blocks), int(first_row))
    try:
        return function(tasks.join(dtype, False, *blocks), 0)
    except ValueError as error:
        raise ValueError(f"in partition {index}, counting from its first row: {error}") from None
