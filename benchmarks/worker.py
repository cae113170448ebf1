"""Measures one contestant on one workload, in a process of its own."""

import ctypes
import importlib
import json
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.contestants import CONTESTANTS, Run
from benchmarks.losses import TASKS, Answer
from benchmarks.results import Measurement
from benchmarks.workloads import WORKLOADS

MOST_REPEATS = 5
#: Runs are repeated while all of them together take less than this.
REPEAT_SECONDS = 4.0


@dataclass(frozen=True)
class Job:
    workload: str
    contestant: str
    input_path: str
    output_path: str
    threads: int
    #: Seconds for one run, or 0 for no limit.
    limit: float
    #: Use only this many rows.
    rows: int | None


def status_bytes(key: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * int(next(line for line in lines if line.startswith(key)).split()[1])


def watch_memory() -> Callable[[], int]:
    """Returns a function that gives the peak growth from now, less library code paged in."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    start = status_bytes("VmRSS") - status_bytes("RssFile")
    return lambda: status_bytes("VmHWM") - status_bytes("RssFile") - start


def timed(call: Callable[[], Answer], limit: float) -> tuple[float, Answer]:
    # Unhandled, the alarm ends the process even inside native code.
    signal.setitimer(signal.ITIMER_REAL, limit)
    start = time.perf_counter()
    answer = call()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return seconds, answer


def measure(job: Job) -> Measurement:
    workload = WORKLOADS[job.workload]
    contestant = next(c for c in CONTESTANTS[workload.task] if c.name == job.contestant)
    module, name = contestant.entry.split(":")
    entry = getattr(importlib.import_module(module), name)
    x = datasets.load(Path(job.input_path))
    x = x[: job.rows].copy() if job.rows else x

    peak_growth = watch_memory()
    result = Measurement(job.contestant, input_bytes=datasets.size_in_bytes(x))
    answers = []
    for seed in range(workload.seeds):
        run = Run(x, workload, seed, job.threads)
        call = partial(contestant.call, entry, run, **contestant.settings)
        seconds, answer = timed(call, job.limit)
        if seed == 0:
            parts = [part for part in (answer.components, answer.rows) if part is not None]
            result.extra_bytes = max(0, peak_growth() - sum(np.asarray(p).nbytes for p in parts))
        repeats = min(MOST_REPEATS, int(REPEAT_SECONDS / workload.seeds / seconds))
        result.times.append(min([seconds] + [timed(call, 0)[0] for _ in range(repeats - 1)]))
        answers.append(answer)
    # Only now, since NumPy's threads would still be spinning during the next run.
    result.losses = [TASKS[workload.task].loss(x, answer) for answer in answers]
    return result


if __name__ == "__main__":
    job = Job(**json.loads(sys.argv[1]))
    Path(job.output_path).write_text(json.dumps(asdict(measure(job))))
