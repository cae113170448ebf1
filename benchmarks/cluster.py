"""Times eckart and dask-ml on one local cluster, and counts what each of our passes moves."""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from importlib import import_module
from itertools import cycle
from statistics import fmean, median
from typing import Any
from unittest.mock import patch
from uuid import uuid4

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import eckart
from benchmarks import datasets
from benchmarks.losses import TASKS, Answer
from benchmarks.workloads import Workload
from eckart._dask.executor import DaskExecutor
from eckart._dask.scheduler import Scheduler

WORKLOADS = [
    Workload("pca-fashion", "pca", "fashion", k=50, target=3, seeds=5),
    Workload("pca-tall", "pca", "correlated", k=5, target=3, seeds=3),
    Workload("svd-fashion", "svd", "fashion", k=50, target=3, seeds=3),
    Workload("svd-tall", "svd", "correlated", k=5, target=3, seeds=3),
    Workload("svd-news", "svd", "news_tfidf", k=100, target=3),
    Workload("kmeans-fashion", "kmeans", "fashion", k=10, target=3, seeds=2),
    Workload("kmeans-blobs", "kmeans", "blobs", k=64, target=3),
    Workload("nmf-fashion", "nmf", "fashion", k=32, target=0),
    Workload("nmf-news", "nmf", "news_tfidf", k=20, target=0),
]

CLASSES = {"pca": "PCA", "svd": "TruncatedSVD", "kmeans": "KMeans", "nmf": "NMF"}
#: For each task: dask-ml's module, and its defaults followed by its other solver.
PEERS: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "pca": ("dask_ml.decomposition", [{}, {"svd_solver": "full"}]),
    "svd": ("dask_ml.decomposition", [{}, {"algorithm": "randomized"}]),
    "kmeans": ("dask_ml.cluster", [{}]),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", default=["*"], help=", ".join(w.name for w in WORKLOADS))
    add("--workers", type=int, default=len(os.sched_getaffinity(0)), help="one thread each")
    add("--partitions", type=int, default=8)
    add("--no-peer", action="store_true", help="time only eckart")
    datasets.add_folder_arguments(parser)
    return parser.parse_args()


def answer_of(make: Callable[..., Any], workload: Workload, x: Any, seed: int) -> Answer:
    """Fits, and waits for the results for each row, which stay on the cluster."""
    model = make(workload.k, random_state=seed)
    if workload.task in ("pca", "svd"):
        return Answer(model.fit(x).components_)
    is_kmeans = workload.task == "kmeans"
    rows = model.fit(x).labels_ if is_kmeans else model.fit_transform(x)
    if isinstance(rows, da.Array):
        rows = rows.persist()
        wait(rows)
    return Answer(model.cluster_centers_ if is_kmeans else model.components_, rows)


def measure(make: Callable[..., Any], workload: Workload, x: Any, held: Any) -> tuple[float, float]:
    """The median time over the seeds, and the mean loss on `held`, which is x in memory."""
    times, answers = [], []
    for seed in range(workload.seeds):
        start = time.perf_counter()
        answers.append(answer_of(make, workload, x, seed))
        times.append(time.perf_counter() - start)
    return median(times), fmean(TASKS[workload.task].loss(held, answer) for answer in answers)


def print_traffic(make: Callable[..., Any], workload: Workload, x: Any) -> None:
    """Fits once more, to count round trips and the bytes to and from one partition."""
    passes = defaultdict(list)
    run = DaskExecutor.run

    def counted(executor: DaskExecutor, name: str, packed: bytes, states: list[Any]) -> bytes:
        start = time.perf_counter()
        merged = run(executor, name, packed, states)
        state = sum(s.bytes_per_row for s in states)
        passes[name].append((len(packed), len(merged), state, 1e3 * (time.perf_counter() - start)))
        return merged

    with (
        patch.object(DaskExecutor, "run", counted),
        patch.object(Scheduler, "gather", autospec=True, side_effect=Scheduler.gather) as gather,
    ):
        answer_of(make, workload, x, 0)
    print(f"\n{sum(map(len, passes.values()))} passes, {gather.call_count} round trips\n")
    print("| Pass | Count | Bytes out | Bytes back | State bytes a row | ms |\n|" + "---|" * 6)
    for name, records in passes.items():
        medians = " | ".join(f"{value:,.0f}" for value in np.median(records, axis=0))
        print(f"| {name} | {len(records)} | {medians} |")


def spread(client: Client, x: datasets.Input, partitions: int) -> da.Array:
    """x in equal partitions, which the workers hold in turn."""
    step = -(-x.shape[0] // partitions)
    blocks = [x[first : first + step] for first in range(0, x.shape[0], step)]
    name = f"x-{uuid4().hex}"
    graph = {
        (name, i, 0): client.scatter({(name, i, 0): block}, workers=worker)[name, i, 0]
        for (i, block), worker in zip(enumerate(blocks), cycle(client.nthreads()))
    }
    chunks = (tuple(block.shape[0] for block in blocks), (x.shape[1],))
    return da.Array(graph, name, chunks, meta=x[:0])


def run_contest(workload: Workload, x: da.Array, held: Any, with_peer: bool) -> None:
    name = CLASSES[workload.task]
    ours = getattr(eckart, name)
    contestants = {"eckart": (ours, x), "eckart, in memory": (ours, held)}
    # dask-ml's decompositions are for dense blocks.
    if workload.task in PEERS and with_peer and not datasets.is_sparse(held):
        module, variants = PEERS[workload.task]
        for settings in variants:
            label = ", ".join(["dask-ml", *settings.values()])
            contestants[label] = partial(getattr(import_module(module), name), **settings), x

    print(f"\n### {workload.name}: {held.shape} {held.dtype}, k = {workload.k}\n")
    print("| Contestant | Seconds | Time over ours | Loss above ours |\n|" + "---|" * 4)
    figures = {}
    for label, (make, data) in contestants.items():
        seconds, loss = figures[label] = measure(make, workload, data, held)
        our_seconds, our_loss = figures["eckart"]
        ratios = f"{seconds / our_seconds:.2f} | {loss / our_loss - 1:+.4%}"
        print(f"| {label} | {seconds:.3f} | {ratios} |", flush=True)
    print_traffic(ours, workload, x)


def main() -> None:
    arguments = parse_arguments()
    with (
        LocalCluster(
            n_workers=arguments.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        # Imports are not timed.
        for module in ["eckart._dask.calls", *([] if arguments.no_peer else ["dask_ml.cluster"])]:
            client.run(exec, f"import {module}", {})
        for workload in WORKLOADS:
            if any(fnmatch(workload.name, pattern) for pattern in arguments.workloads):
                try:
                    path = datasets.prepare(workload.dataset, arguments.data, arguments.cache)
                except FileNotFoundError as absent:
                    print(f"\n### {workload.name}: skipped, {absent.filename} is absent")
                    continue
                held = datasets.load(path)
                x = spread(client, held, arguments.partitions)
                run_contest(workload, x, held, not arguments.no_peer)


if __name__ == "__main__":
    main()
