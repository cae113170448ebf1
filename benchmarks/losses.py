"""Each task's loss, computed in float64 from a contestant's answer and nothing that it claims."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from benchmarks.datasets import Input, is_sparse


@dataclass
class Answer:
    #: k x d: axes, centres or parts. None for a PCA that gives only scores.
    components: Any
    #: For each row: its label, its weights or its scores. None if not asked for.
    rows: Any = None


def blocks(x: Input) -> Iterator[tuple[slice, Input]]:
    step = 4096 if is_sparse(x) else max(1, 2**21 // x.shape[1])
    for start in range(0, x.shape[0], step):
        rows = slice(start, start + step)
        yield rows, x[rows].astype(np.float64)


def squared_norm(x: Input) -> float:
    return float(np.square(x.data if is_sparse(x) else x).sum())


def subspace_residual(x: Input, answer: Answer, centred: bool) -> float:
    n, d = x.shape
    sums = sum(np.asarray(block.sum(axis=0)).ravel() for _, block in blocks(x))
    mean = sums / n if centred else np.zeros(d)
    axes = answer.components
    if axes is None:
        axes = sum(answer.rows[rows].T @ (block - mean) for rows, block in blocks(x))
    basis = np.linalg.qr(np.asarray(axes, np.float64).T)[0]
    about_origin = sum(squared_norm(block) - squared_norm(block @ basis) for _, block in blocks(x))
    return float(about_origin - n * (squared_norm(mean) - squared_norm(mean @ basis)))


def squared_error(x: Input, weights: Input, components: Input) -> float:
    gram = components @ components.T
    transposed = np.ascontiguousarray(components.T)
    total = 0.0
    for rows, block in blocks(x):
        w = weights[rows].toarray() if is_sparse(weights) else weights[rows]
        total += squared_norm(block) + np.sum(w * (w @ gram - 2 * (block @ transposed)))
    return float(total)


def inertia(x: Input, answer: Answer) -> float:
    centres = np.asarray(answer.components, np.float64)
    labels = np.asarray(answer.rows, np.int64).ravel()
    if is_sparse(x):
        return squared_error(x, sparse.identity(len(centres), format="csr")[labels], centres)
    return sum(squared_norm(block - centres[labels[rows]]) for rows, block in blocks(x))


def factors(answer: Answer) -> tuple[Input, Input]:
    w, h = np.asarray(answer.rows, np.float64), np.asarray(answer.components, np.float64)
    if min(w.min(), h.min()) < 0:
        raise ValueError("a factor has negative entries")
    return w, h


def kullback_leibler(x: Input, answer: Answer) -> float:
    w, h = factors(answer)
    total = w.sum(axis=0) @ h.sum(axis=1)
    for rows, block in blocks(x):
        entries = sparse.coo_matrix(block)
        fitted = np.einsum("ek,ek->e", w[rows][entries.row], h.T[entries.col])
        # scikit-learn's floor: without one, a single entry fitted as zero makes the loss infinite.
        fitted = np.maximum(fitted, np.finfo(np.float32).eps)
        total += np.sum(special.rel_entr(entries.data, fitted) - entries.data)
    return float(total)


@dataclass(frozen=True)
class Task:
    loss: Callable[[Input, Answer], float]
    #: A peer counts if its loss is no more than this fraction above scikit-learn's.
    peer_margin: float


TASKS = {
    "pca": Task(lambda x, answer: subspace_residual(x, answer, centred=True), 1e-4),
    "svd": Task(lambda x, answer: subspace_residual(x, answer, centred=False), 1e-4),
    "kmeans": Task(inertia, 5e-3),
    "nmf": Task(lambda x, answer: squared_error(x, *factors(answer)) / 2, 5e-3),
    "nmf-kl": Task(kullback_leibler, 5e-3),
}
