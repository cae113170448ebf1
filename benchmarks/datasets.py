"""Prepares the inputs once, and keeps them in a cache folder."""

import argparse
import gzip
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")

#: A NumPy array or a SciPy CSR matrix.
Input = Any


def is_sparse(x: Input) -> bool:
    return sparse.issparse(x)


def fashion() -> Input:
    pixels = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16)
    # Noise below one grey level makes it ordinary floating-point data.
    noise = np.random.default_rng(0).random(pixels.size, dtype=np.float32)
    # On raw grey levels, scikit-learn's NMF stops after two iterations at a useless loss.
    return ((pixels + noise) / 256).reshape(-1, 28 * 28)


def correlated(rows: int, cols: int) -> Input:
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(cols, cols)) / np.arange(1, cols + 1)[:, None]
    return rng.normal(size=(rows, cols)) @ mixing + rng.normal(size=cols)


def overlapping_blobs(rows: int, cols: int, clusters: int) -> Input:
    rng = np.random.default_rng(0)
    centres = rng.normal(scale=1.2, size=(clusters, cols))
    return centres[rng.integers(clusters, size=rows)] + rng.normal(size=(rows, cols))


def counts(path: Path) -> Input:
    return sparse.csr_matrix(sparse.load_npz(path), dtype=np.float64)


def tfidf(path: Path) -> Input:
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer().fit_transform(counts(path)).sorted_indices()


#: Each takes the data folder.
RECIPES: dict[str, Callable[[Path], Input]] = {
    "fashion": lambda _: fashion(),
    "fashion_wide": lambda _: fashion().reshape(2000, -1),
    "fashion_20k": lambda _: fashion()[:20_000],
    "correlated": lambda _: correlated(1_700_000, 28),
    "blobs": lambda _: overlapping_blobs(1_000_000, 8, clusters=64),
    "fashion_4x": lambda _: np.tile(fashion(), (4, 1)),
    "blobs_8x": lambda _: overlapping_blobs(8_000_000, 8, clusters=64),
    "noise": lambda _: np.random.default_rng(0).normal(size=(100_000, 100)).astype(np.float32),
    "news_counts": lambda folder: counts(folder / "20newsgroups.npz"),
    "news_tfidf": lambda folder: tfidf(folder / "20newsgroups.npz"),
    "imdb_tfidf": lambda folder: tfidf(folder / "imdb.npz"),
    "tdt2_tfidf": lambda folder: tfidf(folder / "tdt2_top30.npz"),
    "pbmc_counts": lambda folder: counts(folder / "pbmc_facs.npz"),
    "pbmc_log": lambda folder: counts(folder / "pbmc_facs.npz").log1p(),
    "word2vec": lambda folder: np.load(folder / "word2vec_8k.npz")["X"],
    "letter": lambda folder: np.load(folder / "letter.npz")["X"].astype(np.float64),
}


def add_folder_arguments(parser: argparse.ArgumentParser) -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "eckart/benchmarks"
    data = os.environ.get("ECKART_DATA", Path(__file__).resolve().parents[2] / "shared/data")
    add = parser.add_argument
    add("--data", type=Path, default=Path(data), help="the data folder (or set ECKART_DATA)")
    add("--cache", type=Path, default=cache, help="where prepared inputs and figures are kept")


def prepare(name: str, data_folder: Path, cache: Path) -> Path:
    """The file that holds a data set. Raises FileNotFoundError if its source is absent."""
    dense_path, sparse_path = cache / f"{name}.npy", cache / f"{name}.npz"
    if not dense_path.exists() and not sparse_path.exists():
        x = RECIPES[name](data_folder)
        cache.mkdir(parents=True, exist_ok=True)
        partial = cache / f"{name}.partial"
        with partial.open("wb") as file:
            if is_sparse(x):
                sparse.save_npz(file, x, compressed=False)
            else:
                np.save(file, x)
        partial.rename(sparse_path if is_sparse(x) else dense_path)
    return dense_path if dense_path.exists() else sparse_path


def load(path: Path) -> Input:
    return sparse.load_npz(path) if path.suffix == ".npz" else np.load(path)


def kind_of(path: Path) -> str:
    """One of "sparse", "float32" and "float64"."""
    return "sparse" if path.suffix == ".npz" else str(np.load(path, mmap_mode="r").dtype)


def size_in_bytes(x: Input) -> int:
    parts = (x.data, x.indices, x.indptr) if is_sparse(x) else (x,)
    return sum(part.nbytes for part in parts)
