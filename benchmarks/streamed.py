"""Times fits of a file ten times the budget against the same fits in memory."""

import argparse
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

import eckart
from benchmarks import datasets


@dataclass(frozen=True)
class Workload:
    name: str
    method: str
    data: str
    k: int


WORKLOADS = [
    Workload("pca-fashion", "PCA", "fashion", 50),
    Workload("pca-fashion4", "PCA", "fashion_4x", 50),
    Workload("pca-tall", "PCA", "correlated", 5),
    Workload("svd-fashion4", "TruncatedSVD", "fashion_4x", 50),
    Workload("kmeans-fashion", "KMeans", "fashion", 10),
    Workload("kmeans100-fashion", "KMeans", "fashion", 100),
    Workload("kmeans-fashion4", "KMeans", "fashion_4x", 10),
    Workload("kmeans100-fashion4", "KMeans", "fashion_4x", 100),
    Workload("kmeans-blobs", "KMeans", "blobs", 64),
    Workload("kmeans-blobs8", "KMeans", "blobs_8x", 64),
    Workload("nmf-fashion", "NMF", "fashion", 16),
]


def resident_megabytes(key: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{key}:")[1].split()[0]) * 1024 / 1e6


def loss_of(model: Any) -> float:
    if hasattr(model, "explained_variance_ratio_"):
        return float(1 - model.explained_variance_ratio_.sum())
    return float(model.inertia_ if hasattr(model, "inertia_") else model.reconstruction_err_**2)


def time_fits(fit: Callable[[int], Any], seeds: int) -> tuple[float, float]:
    """The median seconds and the mean loss."""
    seconds, losses = [], []
    for seed in range(seeds):
        start = time.perf_counter()
        model = fit(seed)
        seconds.append(time.perf_counter() - start)
        losses.append(loss_of(model))
    return median(seconds), fmean(losses)


def measure(workload: Workload, path: Path, route: str, seeds: int) -> tuple[float, ...]:
    """Seconds, loss, and the resident megabytes before the fits and at their peak."""
    kind = getattr(eckart, workload.method)
    before = resident_megabytes("VmRSS")
    if route == "peer":
        from sklearn.decomposition import IncrementalPCA

        peer = IncrementalPCA(workload.k, copy=False)
        return time_fits(lambda _: peer.fit(np.load(path, mmap_mode="c")), 1)
    x = np.load(path) if route == "memory" else eckart.scan(path, path.stat().st_size // 10)
    found = time_fits(lambda seed: kind(workload.k, random_state=seed).fit(x), seeds)
    return *found, before, resident_megabytes("VmHWM")


def cache_afresh(path: Path) -> None:
    """Has a scan bring the file into the page cache, so that earlier readers have no say in how."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    eckart.KMeans(1).fit(eckart.scan(path))


def in_new_process(*arguments: Any) -> tuple[float, ...]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.streamed", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", default=["*"], help=", ".join(w.name for w in WORKLOADS))
    add("--seeds", type=int, default=3)
    add("--no-peer", action="store_true", help="leave out scikit-learn's IncrementalPCA")
    datasets.add_folder_arguments(parser)
    given = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores; sizes in MB\n")
    print("| Workload | Budget | Peak | Over imports | Memory | Streamed | Ratio | Loss | Peer |")
    print("|---" * 9 + "|")
    for workload in WORKLOADS:
        if not any(fnmatch(workload.name, pattern) for pattern in given.workloads):
            continue
        path = datasets.prepare(workload.data, given.data, given.cache)
        cache_afresh(path)
        held, held_loss, *_ = in_new_process(workload, path, "memory", given.seeds)
        seconds, loss, before, peak = in_new_process(workload, path, "scan", given.seeds)
        peer = ""
        if workload.method == "PCA" and not given.no_peer:
            peer_seconds = in_new_process(workload, path, "peer", 1)[0]
            peer = f"{peer_seconds:.3g} s ({peer_seconds / seconds:.0f}x)"
        print(
            f"| {workload.name} | {path.stat().st_size / 1e7:.0f} | {peak:.0f} "
            f"| {peak - before:.0f} | {held:.3g} s | {seconds:.3g} s | {seconds / held:.2f} "
            f"| {loss / held_loss - 1:+.3%} | {peer} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
