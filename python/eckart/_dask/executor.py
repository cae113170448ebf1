"""Carries the passes of a C++ fit to the partitions, and their statistics back."""

from collections.abc import Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import count
from typing import Any
from weakref import WeakSet

import dask
import numpy as np
from dask.task_spec import DataNode, Task, TaskRef
from dask.utils import parse_bytes

from eckart import _native
from eckart._dask import checkpoint, tasks
from eckart._dask.partitions import Partitions
from eckart._dask.scheduler import unique

#: The statistics of this many consecutive partitions, or merges, go into one merge.
_FAN_IN = 8
#: A pass up to this size goes in each task. A larger one goes once, and from worker to worker.
_INLINE_BYTES = 1 << 16
#: The passes that the scheduler may hold as lineage, besides a limit on their number.
_LINEAGE_BYTES = 1 << 28


@dataclass(eq=False)
class RowState:
    """Stands for some bytes beside each row, which the workers keep while this object lives."""

    number: int
    bytes_per_row: int


class DaskExecutor:
    """Runs any pass on each partition, and merges the statistics in a fixed tree.

    A partition's row state is the outcome of a chain of tasks, which Dask runs again if a worker
    dies. A checkpoint now and then starts the chain anew, and so bounds its length.
    """

    def __init__(self, partitions: Partitions) -> None:
        self._partitions = partitions
        self._scheduler = partitions.scheduler
        self._is_float32 = partitions.dtype == np.float32
        self._numbers = count()
        self._live: WeakSet[RowState] = WeakSet()
        # For each partition: the end of its chain, and the copies of the start.
        self._outcomes: list[Any] = [None] * len(partitions.matrices)
        self._copies: list[list[Any]] = []
        self._since_checkpoint: list[tasks.Pass] = []
        self._checkpoint_passes = dask.config.get("eckart.checkpoint-passes", 64)

    def table(self) -> _native.Table:
        x = self._partitions
        sample_bytes = parse_bytes(dask.config.get("eckart.sample-bytes", "256MiB"))
        return _native.remote(
            self, self._is_float32, x.rows, x.cols, x.stored, x.is_sparse, sample_bytes
        )

    def keep_rows(self, bytes_per_row: int) -> RowState:
        state = RowState(next(self._numbers), bytes_per_row)
        self._live.add(state)
        return state

    def run(self, name: str, packed: bytes, states: list[RowState]) -> bytes:
        used = tuple((state.number, state.bytes_per_row) for state in states)
        step = tasks.Pass(name, packed, used, frozenset(state.number for state in self._live))
        while True:
            try:
                return self._run(step)
            except CancelledError:
                # That is how Dask reports the loss of a checkpoint, which it cannot make again.
                if not self._fall_back():
                    raise

    def _run(self, step: tasks.Pass) -> bytes:
        if step.states and self._is_checkpoint_due():
            self._save_checkpoint()
        graph: dict[Any, Any] = {}
        keys = self._add_pass(graph, step, range(len(self._outcomes)))
        if step.states:
            name = unique("statistics")
            parts = [
                _add(graph, (name, i), tasks.statistics_of, TaskRef(key))
                for i, key in enumerate(keys)
            ]
        else:
            parts, keys = keys, []
        handles = self._scheduler.start(graph, [self._add_merges(graph, step.name, parts), *keys])
        merged: bytes = self._scheduler.gather(handles[:1])[0]
        if step.states:
            self._outcomes = handles[1:]
        if step.states and self._scheduler.client:
            self._since_checkpoint.append(step)
        return merged

    def _add_pass(
        self, graph: dict[Any, Any], step: tasks.Pass, indices: Iterable[int]
    ) -> list[Any]:
        name = unique(step.name)
        sent: Any = step
        if len(step.packed) > _INLINE_BYTES:
            sent = TaskRef(unique("pass"))
            graph[sent.key] = DataNode(sent.key, step)
        x = self._partitions
        keys = []
        for i in indices:
            inputs = (sent, x.matrices[i], x.places[i])
            call = (
                (tasks.advance, *inputs, self._outcomes[i])
                if step.states
                else (tasks.measure, *inputs)
            )
            keys.append(_add(graph, (name, i), *call))
        return keys

    def _add_merges(self, graph: dict[Any, Any], pass_name: str, keys: list[Any]) -> Any:
        """Return the key of the root. The tree depends only on the number of partitions."""
        while len(keys) > 1:
            name = unique("merge")
            groups = [map(TaskRef, keys[i : i + _FAN_IN]) for i in range(0, len(keys), _FAN_IN)]
            keys = [
                _add(graph, (name, i), tasks.merge, self._is_float32, pass_name, *group)
                for i, group in enumerate(groups)
            ]
        return keys[0]

    def _is_checkpoint_due(self) -> bool:
        steps = self._since_checkpoint
        size = sum(len(step.packed) for step in steps)
        return bool(steps) and (len(steps) >= self._checkpoint_passes or size >= _LINEAGE_BYTES)

    def _save_checkpoint(self) -> None:
        self._copies = checkpoint.save(self._scheduler, self._outcomes)
        self._outcomes = [pair[0] for pair in self._copies]
        self._since_checkpoint = []

    def _fall_back(self) -> bool:
        """Replay from its second copy each chain whose first is lost. Tell if there was any."""
        if not self._copies:
            return False
        left = checkpoint.surviving(self._scheduler, self._copies)
        lost = [i for i, pair in enumerate(self._copies) if left[i][0] is not pair[0]]
        self._copies = left
        for i in lost:
            self._outcomes[i] = left[i][0]
        for step in self._since_checkpoint if lost else ():
            graph: dict[Any, Any] = {}
            handles = self._scheduler.start(graph, self._add_pass(graph, step, lost))
            for i, handle in zip(lost, handles, strict=True):
                self._outcomes[i] = handle
        return bool(lost)


def _add(graph: dict[Any, Any], key: Any, function: Any, *arguments: Any) -> Any:
    graph[key] = Task(key, function, *arguments)
    return key
