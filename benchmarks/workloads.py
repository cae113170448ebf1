"""What is timed. A workload is one row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    name: str
    task: str
    dataset: str
    k: int
    #: The lead to reach over the fastest peer of equal quality.
    target: float
    #: Every contestant runs seeds 0 to seeds - 1.
    seeds: int = 1
    #: For k-means: this many Lloyd steps on all rows from a random start, in place of defaults.
    steps: int | None = None


TARGETS = [
    Workload("pca-fashion", "pca", "fashion", k=50, target=2),
    Workload("pca-tall", "pca", "correlated", k=5, target=5),
    Workload("pca-wide", "pca", "fashion_wide", k=20, target=3, seeds=3),
    Workload("svd-news", "svd", "news_tfidf", k=100, target=4, seeds=2),
    Workload("kmeans-fashion-10", "kmeans", "fashion", k=10, target=4, seeds=5),
    Workload("kmeans-fashion-256", "kmeans", "fashion", k=256, target=10, seeds=2),
    Workload("kmeans-fashion-1024", "kmeans", "fashion", k=1024, target=2, seeds=3, steps=10),
    Workload("kmeans-blobs", "kmeans", "blobs", k=64, target=10, seeds=3),
    Workload("kmeans-news", "kmeans", "news_tfidf", k=20, target=5, seeds=5),
    Workload("nmf-fashion", "nmf", "fashion_20k", k=32, target=8, seeds=2),
    Workload("nmf-news", "nmf", "news_tfidf", k=20, target=8, seeds=2),
    Workload("nmf-kl-news", "nmf-kl", "news_counts", k=20, target=30),
]

#: Other data, shapes and k, to show that the leads belong to kinds of input.
UNTUNED = [
    Workload("pca-word2vec", "pca", "word2vec", k=30, target=2),
    Workload("pca-pbmc", "pca", "pbmc_log", k=30, target=2),
    Workload("pca-noise", "pca", "noise", k=10, target=2),
    Workload("svd-imdb", "svd", "imdb_tfidf", k=50, target=2),
    Workload("kmeans-word2vec", "kmeans", "word2vec", k=100, target=2, seeds=5),
    Workload("kmeans-letter", "kmeans", "letter", k=26, target=2, seeds=5),
    Workload("kmeans-tdt2", "kmeans", "tdt2_tfidf", k=30, target=2, seeds=5),
    Workload("kmeans-noise", "kmeans", "noise", k=32, target=2, seeds=3),
    Workload("nmf-tdt2", "nmf", "tdt2_tfidf", k=30, target=2, seeds=2),
    Workload("nmf-kl-pbmc", "nmf-kl", "pbmc_counts", k=10, target=2),
]

WORKLOADS = {workload.name: workload for workload in TARGETS + UNTUNED}
