"""What the workers run. No task changes its arguments, so any may be run again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from eckart import _native
from eckart._input import as_matrix, as_table, as_weights, is_plain

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_one_thread(task: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hold a task to its own thread: a worker already runs as many tasks as it has threads."""

    @wraps(task)
    def serial(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return _native.on_one_thread(lambda: task(*args, **kwargs))

    return serial


class Survey(NamedTuple):
    """What the client learns of the blocks that lie side by side in one partition."""

    rows: int
    cols: int
    stored: int
    is_sparse: bool
    #: The type of the entries, if passes can read them where they are.
    usable_as: np.dtype[Any] | None


def survey(*blocks: Any) -> Survey:
    first = blocks[0]
    is_usable = len(blocks) == 1 and is_plain(first)
    if is_usable and isinstance(first, np.ndarray):
        is_usable = first.flags.aligned and first.strides[1] == first.itemsize
    return Survey(
        rows=first.shape[0],
        cols=sum(block.shape[1] for block in blocks),
        stored=sum(b.nnz if _is_sparse(b) else b.shape[0] * b.shape[1] for b in blocks),
        is_sparse=any(map(_is_sparse, blocks)),
        usable_as=first.dtype if is_usable else None,
    )


def join(dtype: np.dtype[Any], must_be_sparse: bool, *blocks: Any) -> Any:
    """Return blocks that lie side by side as one matrix that passes can read in place."""
    parts = [as_matrix(b.tocsr() if _is_sparse(b) else b, None) for b in blocks if b.shape[1]]
    if must_be_sparse or any(map(_is_sparse, parts)):
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr", dtype)
    return np.require(parts[0] if len(parts) == 1 else np.hstack(parts), dtype, ["C", "A"])


def _is_sparse(block: Any) -> bool:
    """Tell SciPy's and PyData's sparse arrays from dense ones, and from any data frame."""
    return hasattr(type(block), "tocsr")


class Place:
    """A partition's position and weights. It also keeps the other forms that passes make of the
    rows, which are left behind if it moves.
    """

    def __init__(self, first_row: int, form_bytes: int, weights: NDArray[Any] | None) -> None:
        self.first_row, self.form_bytes, self.weights = first_row, form_bytes, weights
        self.partition = _native.Partition(first_row)

    def __reduce__(self) -> tuple[Any, ...]:
        return Place, (self.first_row, self.form_bytes, self.weights)

    def __sizeof__(self) -> int:
        return self.form_bytes + (0 if self.weights is None else self.weights.nbytes)


def weighted_total(values: NDArray[Any], place: Place) -> NDArray[np.float64]:
    """Return the weighted sum of a column, and its weight. Rows without weight may be infinite."""
    weights = np.ones(len(values)) if place.weights is None else place.weights
    return np.array([values[weights > 0, 0] @ weights[weights > 0], weights.sum()])


def place(matrix: Any, first_row: int, form_bytes: int, weights: NDArray[Any] | None) -> Place:
    """Make a place. Taking the matrix puts it on the same worker."""
    return Place(first_row, form_bytes, weights)


def cut_weights(first: int, rows: int, *blocks: Any) -> NDArray[np.float64]:
    """Return the weights of `rows` rows from `first` of consecutive blocks."""
    return as_weights(np.concatenate(blocks)[first : first + rows], rows).copy()


def has_weight(place: Place) -> bool:
    """Check a partition's weights, and tell whether any is positive."""
    return place.weights is None or _native.check_weight_values(place.weights, place.first_row)


@dataclass(frozen=True)
class Pass:
    name: str
    packed: bytes
    #: The number and the bytes a row of each state that the pass refers to, in its order.
    states: tuple[tuple[int, int], ...]
    #: The numbers of all states that C++ still holds.
    live: frozenset[int]

    def __sizeof__(self) -> int:
        return len(self.packed)


@dataclass(frozen=True)
class Outcome:
    statistics: bytes
    #: The partition's row state after the pass, by number.
    states: dict[int, NDArray[np.uint8]]

    def __sizeof__(self) -> int:
        return len(self.statistics) + sum(state.nbytes for state in self.states.values())


@on_one_thread
def advance(step: Pass, matrix: Any, place: Place, before: Outcome | None) -> Outcome:
    """Run a pass on one partition, and on copies of the row state that it refers to."""
    states = {n: state for n, state in (before.states if before else {}).items() if n in step.live}
    for number, width in step.states:
        known = states.get(number)
        states[number] = (
            np.zeros((matrix.shape[0], width), np.uint8) if known is None else known.copy()
        )
    used = [states[number] for number, _ in step.states]
    statistics = place.partition.run(as_table(matrix), place.weights, step.name, step.packed, used)
    return Outcome(statistics, states)


def statistics_of(outcome: Outcome) -> bytes:
    return outcome.statistics


def measure(step: Pass, matrix: Any, place: Place) -> bytes:
    """Run a pass that has no row state."""
    return advance(step, matrix, place, None).statistics


@on_one_thread
def merge(is_float32: bool, name: str, *parts: bytes) -> bytes:
    return _native.merge(is_float32, name, list(parts))
