"""Checks that a folder includes only those above it, and that OpenMP and Highway stay in theirs."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "eckart",
    "core",
    "kernels",
    "linalg",
    "data",
    "engines",
    "methods",
    "evaluation",
    "registry",
    "io",
    "report",
    "cli",
]

#: What only one layer may use: its name, how to spot it, and that layer.
CONFINED = [
    ("OpenMP", re.compile(r"#\s*pragma\s+omp|<omp\.h>|\bomp_\w+\("), "core"),
    ("Highway", re.compile(r"[<\"]hwy/|\bhwy::|\bHWY_[A-Z]"), "kernels"),
]

INCLUDED_FOLDER = re.compile(r"\s*#\s*include\s*[<\"]([\w.]+)/")


def faults_in(line: str, layer: str) -> Iterator[str]:
    included = INCLUDED_FOLDER.match(line)
    if included and included[1] in [*LAYERS[LAYERS.index(layer) + 1 :], ".."]:
        yield f"{layer} may not include from {included[1]}"
    for name, pattern, home in CONFINED:
        if layer != home and pattern.search(line):
            yield f"{name} belongs in src/{home}"


def faults_under(root: Path) -> Iterator[str]:
    for path in sorted([*root.glob("include/**/*.?pp"), *root.glob("src/**/*.?pp")]):
        relative = path.relative_to(root)
        layer = relative.parts[1]
        if layer not in LAYERS:
            yield f"{relative}: {layer} is not a layer"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            yield from (f"{relative}:{number}: {fault}" for fault in faults_in(line, layer))


if __name__ == "__main__":
    sys.exit("\n".join(faults_under(Path(__file__).resolve().parents[1])) or None)
