"""Shows how close k-means comes to the best possible partition of five newsgroups.

No partition into k clusters leaves less scatter than k - 1 principal components do (Ding and He,
2004). The data are Ken Lang's 20 Newsgroups (1995): a SciPy sparse .npz of word counts, with the
extra arrays y and class_names.
"""

import argparse

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import eckart

GROUPS = [
    "comp.graphics",
    "rec.motorcycles",
    "rec.sport.baseball",
    "sci.space",
    "talk.politics.mideast",
]
POSTS_PER_GROUP = 100
TERMS_KEPT = 1000


def sample_posts(path: str, rng: np.random.Generator) -> sparse.csr_matrix:
    arrays = np.load(path)
    group_of_post = arrays["class_names"][arrays["y"]]
    posts = [
        rng.choice(np.flatnonzero(group_of_post == group), POSTS_PER_GROUP, replace=False)
        for group in GROUPS
    ]
    return sparse.csr_matrix(sparse.load_npz(path), dtype=np.float64)[np.concatenate(posts)]


def generate_posts(rng: np.random.Generator) -> sparse.csr_matrix:
    topics = rng.dirichlet(np.full(3 * TERMS_KEPT, 0.05), size=len(GROUPS))
    counts = rng.poisson(60 * topics.repeat(POSTS_PER_GROUP, axis=0))
    return sparse.csr_matrix(counts, dtype=np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="20newsgroups.npz (default: generated data)")
    path = parser.parse_args().data
    rng = np.random.default_rng(0)
    counts = sample_posts(path, rng) if path else generate_posts(rng)
    commonest = np.argsort(np.asarray(counts.sum(axis=0)).ravel(), kind="stable")[-TERMS_KEPT:]
    X = TfidfTransformer().fit_transform(counts[:, commonest])

    kmeans = eckart.KMeans(n_clusters=len(GROUPS), init="pca", random_state=0).fit(X)
    bound = kmeans.lower_bound(X)
    print(f"k-means objective J: {kmeans.inertia_:.2f}")
    print(f"PCA lower bound: {bound:.2f}")
    print(f"J is above the bound by: {kmeans.inertia_ / bound - 1:.2%}")


if __name__ == "__main__":
    main()
