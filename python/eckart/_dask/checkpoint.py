"""Copies of the row state that have no lineage, so that Dask can forget the passes before them."""

from collections import defaultdict
from typing import Any

from distributed import Queue, get_client

from eckart._dask.scheduler import Scheduler, unique
from eckart._dask.tasks import Outcome


def save(scheduler: Scheduler, outcomes: list[Any]) -> list[list[Any]]:
    """Return two copies of each outcome's row state: one beside it, and one on another worker."""
    client = scheduler.client
    holders = client.who_has(outcomes)
    workers = sorted(client.nthreads())
    # Addresses sort by host, so the worker halfway round is the least likely to share one.
    opposite = {w: workers[(i + len(workers) // 2) % len(workers)] for i, w in enumerate(workers)}
    by_holder = defaultdict(list)
    for index, outcome in enumerate(outcomes):
        by_holder[next(iter(holders.get(outcome.key, ())), None)].append(index)

    queue = Queue(unique("checkpoint"), client)
    try:
        started: list[list[Any]] = [[] for _ in outcomes]
        for holder, indices in by_holder.items():
            arguments = [(outcomes[index], queue.name) for index in indices]
            for worker in (holder, opposite.get(holder)):
                handles = scheduler.start_each(
                    _detach, arguments, workers=worker, allow_other_workers=True
                )
                for index, handle in zip(indices, handles, strict=True):
                    started[index].append(handle)
        keys = scheduler.gather(started)
        # A task that ran twice left two copies, and the key that it last returned picks one.
        copies = {copy.key: copy for copy in scheduler.own(queue.get(batch=True))}
    finally:
        queue.close()
    return [[copies[key] for key in pair] for pair in keys]


def surviving(scheduler: Scheduler, copies: list[list[Any]]) -> list[list[Any]]:
    """Return the copies that some worker still holds."""
    holders = scheduler.client.who_has()
    left = [[copy for copy in pair if holders.get(copy.key)] for pair in copies]
    if not all(left):
        raise RuntimeError(
            "the workers that held both copies of a partition's row state have died; fit again"
        )
    return left


def _detach(outcome: Outcome, queue_name: str) -> Any:
    """Scatter the state to this worker, and pass its future to the client through a queue."""
    client = get_client()
    copy = client.scatter(Outcome(b"", outcome.states), hash=False)
    queue = Queue(queue_name, client)
    queue.put(copy)
    queue.close()
    return copy.key
