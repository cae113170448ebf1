"""Starts tasks on the current client, or on this process's threads if there is none."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self
from uuid import uuid4
from weakref import WeakSet

import dask
import dask.threaded
from dask.base import get_scheduler
from dask.task_spec import Task
from distributed import Client, wait


def unique(name: str) -> str:
    return f"eckart-{name}-{uuid4().hex}"


class Scheduler:
    """A task's handle keeps its result alive, and stands for it among another task's arguments.

    It is a future if there is a client, and otherwise the result itself.
    """

    def __init__(self) -> None:
        owner = getattr(get_scheduler(), "__self__", None)
        self.client: Any = owner if isinstance(owner, Client) else None
        self._futures: WeakSet[Any] = WeakSet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        # The traceback holds the handles, and would keep their tasks running after Ctrl-C.
        if error_type is not None:
            for future in list(self._futures):
                future.release()

    def start(self, graph: Mapping[Any, Any], keys: Sequence[Any], **placement: Any) -> list[Any]:
        """Return the handles of these keys. The rest of the graph is freed as it is used."""
        if self.client is None:
            return list(dask.threaded.get(graph, list(keys)))
        # Dask's advice against large graphs is about data, and here they hold a model.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            return self.own(self.client.get(graph, list(keys), sync=False, **placement))

    def start_each(
        self, function: Callable[..., Any], arguments: Iterable[Sequence[Any]], **placement: Any
    ) -> list[Any]:
        """Return the handles of one call for each set of arguments."""
        name = unique(function.__name__)
        graph = {(name, i): Task((name, i), function, *given) for i, given in enumerate(arguments)}
        return self.start(graph, list(graph), **placement) if graph else []

    def own(self, futures: list[Any]) -> list[Any]:
        """Return these futures, which an error will now release."""
        self._futures.update(futures)
        return futures

    def gather(self, handles: list[Any]) -> list[Any]:
        if self.client is None:
            return handles
        # A gather that Ctrl-C abandons would log a traceback for each future that it waits on.
        if len(handles) > 1:
            with self.client.as_current():
                wait(handles)
        return list(self.client.gather(handles))
