"""Turns measurements into leads, verdicts and tables."""

from dataclasses import asdict, dataclass, field
from statistics import fmean, median
from typing import Any

from benchmarks.contestants import OURS, REFERENCE
from benchmarks.losses import TASKS
from benchmarks.workloads import Workload

#: Two exact answers in float32 may differ in loss by this fraction.
ROUNDING = 1e-7
#: The same after some Lloyd steps from one start, where rounding has decided a few labels.
STEPPED_ROUNDING = 1e-5


@dataclass
class Measurement:
    contestant: str
    #: For each seed: the best time of its repeats, and the loss.
    times: list[float] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    input_bytes: int = 0
    #: Peak memory beyond the input and the result.
    extra_bytes: int = 0
    #: Why there are no figures.
    failure: str | None = None

    @property
    def seconds(self) -> float:
        return median(self.times)

    @property
    def loss(self) -> float:
        return fmean(self.losses)


@dataclass
class Contest:
    workload: Workload
    entries: list[Measurement] = field(default_factory=list)
    skipped: str | None = None

    def finished(self, name: str) -> Measurement | None:
        return next((m for m in self.entries if m.contestant == name and not m.failure), None)

    def excess_loss(self, entry: Measurement) -> float | None:
        """The fraction by which a loss is above scikit-learn's."""
        reference = self.finished(REFERENCE)
        return entry.loss / reference.loss - 1 if reference and not entry.failure else None

    def qualifies(self, entry: Measurement) -> bool:
        excess = self.excess_loss(entry)
        rounding = STEPPED_ROUNDING if self.workload.steps else ROUNDING
        margin = rounding if entry.contestant == OURS else TASKS[self.workload.task].peer_margin
        return excess is not None and excess <= margin

    def fastest_peer(self) -> Measurement | None:
        peers = [m for m in self.entries if m.contestant != OURS and self.qualifies(m)]
        return min(peers, key=lambda m: m.seconds, default=None)

    def verdict(self) -> dict[str, Any] | None:
        ours, reference, peer = self.finished(OURS), self.finished(REFERENCE), self.fastest_peer()
        if not (ours and reference and peer):
            return None
        lead = peer.seconds / ours.seconds
        allowed_bytes = max(reference.extra_bytes, ours.input_bytes // 10)
        return {
            "seconds": ours.seconds,
            "reference_seconds": reference.seconds,
            "peer": peer.contestant,
            "peer_seconds": peer.seconds,
            "lead": lead,
            "excess_loss": self.excess_loss(ours),
            "extra_bytes": ours.extra_bytes,
            "allowed_bytes": allowed_bytes,
            "met": {
                "lead": lead >= self.workload.target,
                "loss": self.qualifies(ours),
                "memory": ours.extra_bytes <= allowed_bytes,
            },
        }

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": self.verdict()}


def megabytes(count: int) -> str:
    return f"{count / 1e6:.0f} MB"


def markdown_row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def markdown_header(*names: str) -> str:
    return markdown_row(*names) + "\n" + "|---" * len(names) + "|"


ENTRY_HEADER = markdown_header("Contestant", "Time", "Loss", "Against scikit-learn", "Memory", "")


def entry_row(contest: Contest, entry: Measurement) -> str:
    if entry.failure:
        return markdown_row(entry.contestant, "", "", "", "", entry.failure)
    excess = contest.excess_loss(entry)
    return markdown_row(
        entry.contestant,
        f"{entry.seconds:.3g} s",
        f"{entry.loss:.8g}",
        "" if excess is None else f"{excess:+.4%}",
        megabytes(entry.extra_bytes),
        "" if excess is None or contest.qualifies(entry) else "loss too high",
    )


def summary_row(contest: Contest) -> str:
    v = contest.verdict()
    if v is None:
        reason = contest.skipped or f"needs figures from {OURS} and {REFERENCE}"
        return markdown_row(contest.workload.name, *[""] * 6, reason)
    missed = [target for target, met in v["met"].items() if not met]
    return markdown_row(
        contest.workload.name,
        f"{v['seconds']:.3g} s",
        f"{v['reference_seconds']:.3g} s",
        f"{v['peer']} {v['peer_seconds']:.3g} s",
        f"{v['lead']:.1f}x ({contest.workload.target:g}x)",
        f"{v['excess_loss']:+.4%}",
        f"{megabytes(v['extra_bytes'])} ({megabytes(v['allowed_bytes'])})",
        "missed: " + ", ".join(missed) if missed else "met",
    )


def summary_table(contests: list[Contest]) -> str:
    header = markdown_header(
        "Workload",
        OURS,
        REFERENCE,
        "Fastest peer of equal quality",
        "Lead (target)",
        "Loss against scikit-learn",
        "Memory (limit)",
        "Targets",
    )
    return "\n".join([header, *map(summary_row, contests)])
