"""Times eckart and its peers side by side, and says whether the targets are met."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from benchmarks import datasets
from benchmarks.contestants import OURS, REFERENCE, contestants_for
from benchmarks.results import ENTRY_HEADER, Contest, Measurement, entry_row, summary_table
from benchmarks.worker import Job
from benchmarks.workloads import TARGETS, UNTUNED, WORKLOADS, Workload

ROOT = Path(__file__).resolve().parents[1]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", help=f"patterns such as 'kmeans-*', from: {', '.join(WORKLOADS)}")
    add("--untuned", action="store_true", help="run the extra workloads, not the twelve targets")
    add("--contestants", nargs="+", default=["*"], metavar="PATTERN", help="run only these")
    add("--reuse", action="store_true", help="take the peers' saved figures where there are any")
    add("--peer-python", default=sys.executable, help="the interpreter that has the peers")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--limit", type=float, help="seconds a run for a peer (default: set by the fastest peer)")
    add("--rows", type=int, help="use only this many rows, to check that everything runs")
    datasets.add_folder_arguments(parser)
    add("--json", type=Path, help="where all figures go (default: results.json in the cache)")
    arguments = parser.parse_args()
    for pattern in arguments.workloads:
        if not any(fnmatch(name, pattern) for name in WORKLOADS):
            parser.error(f"no workload matches {pattern}")
    return arguments


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def worker_environment(threads: int) -> dict[str, str]:
    # An OPENBLAS_ override can hold the peers to older instructions.
    kept = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    pools = ("OMP", "MKL", "NUMBA", "RAYON")
    return kept | {f"{pool}_NUM_THREADS": str(threads) for pool in pools}


def time_limit(contest: Contest, name: str, chosen: float | None) -> float:
    """A peer that is clearly slower than one that counts cannot change the lead."""
    if name in (OURS, REFERENCE):
        return 0
    fastest = contest.fastest_peer()
    return chosen or (max(2.0, 1.25 * max(fastest.times)) if fastest else 120)


def measure(contest: Contest, name: str, path: Path, arguments: argparse.Namespace) -> Measurement:
    limit = time_limit(contest, name, arguments.limit)
    python = sys.executable if name == OURS else arguments.peer_python
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "measurement.json"
        workload = contest.workload.name
        job = Job(workload, name, str(path), str(output), arguments.threads, limit, arguments.rows)
        worker = subprocess.run(
            [python, "-m", "benchmarks.worker", json.dumps(asdict(job))],
            cwd=ROOT,
            env=worker_environment(arguments.threads),
            capture_output=True,
            text=True,
        )
        if output.exists():
            return Measurement(**json.loads(output.read_text()))
    if worker.returncode == -signal.SIGALRM:
        return Measurement(name, failure=f"over the limit of {limit:.3g} s")
    last_words = worker.stderr.strip().splitlines()[-1:] or [f"exit status {worker.returncode}"]
    return Measurement(name, failure=f"cannot run: {last_words[0][:160]}")


def run_contest(workload: Workload, arguments: argparse.Namespace) -> Contest:
    try:
        path = datasets.prepare(workload.dataset, arguments.data, arguments.cache).resolve()
    except FileNotFoundError as absent:
        return Contest(workload, skipped=f"skipped: {absent.filename} is absent")
    print(f"\n### {workload.name}: {workload.dataset}, k = {workload.k}\n\n{ENTRY_HEADER}")
    setting = f"{arguments.threads}-threads-{arguments.rows or 'all'}-rows"
    folder = arguments.cache / setting / workload.name
    folder.mkdir(parents=True, exist_ok=True)
    contest = Contest(workload)
    names = [c.name for c in contestants_for(workload, datasets.kind_of(path))]
    # The reference goes first: every other loss is set against its own.
    for name in sorted(names, key=lambda name: name != REFERENCE):
        saved = folder / f"{name}.json"
        if arguments.reuse and name != OURS and saved.exists():
            entry = Measurement(**json.loads(saved.read_text()))
        elif matches(name, arguments.contestants):
            entry = measure(contest, name, path, arguments)
            saved.write_text(json.dumps(asdict(entry)))
        else:
            continue
        contest.entries.append(entry)
        print(entry_row(contest, entry), flush=True)
    return contest


def main() -> None:
    arguments = parse_arguments()
    chosen = [w for w in WORKLOADS.values() if matches(w.name, arguments.workloads)]
    workloads = chosen or (UNTUNED if arguments.untuned else TARGETS)
    contests = [run_contest(workload, arguments) for workload in workloads]
    print(f"\n### Summary, on {arguments.threads} threads\n\n{summary_table(contests)}")
    json_path = arguments.json or arguments.cache / "results.json"
    json_path.parent.mkdir(parents=True, exist_ok=True)
    json_path.write_text(json.dumps([contest.as_json() for contest in contests], indent=1))
    print(f"\nAll figures: {json_path}")


if __name__ == "__main__":
    main()
