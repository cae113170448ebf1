"""Splits leukemia samples into two types by the first principal component, then by k-means.

The first component is the relaxed solution of two-cluster k-means (Ding and He, 2004), so its sign
is a good start. The data are those of Golub et al. (1999), as Bioconductor's multtest ships them:
a .npz with X (38 samples x 3,051 genes) and y (0 for ALL, 1 for AML).
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import eckart

GENES_KEPT = 100


def generate() -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    rng = np.random.default_rng(0)
    types = np.repeat([0, 1], [27, 11])
    expression = rng.normal(size=(len(types), 3000))
    expression[:, :40] += 2 * types[:, None]
    return expression, types


def errors(labels: NDArray[np.generic], types: NDArray[np.int64]) -> int:
    wrong = int(np.sum(labels != types))
    return min(wrong, len(types) - wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="golub.npz (default: generated data)")
    path = parser.parse_args().data
    X, types = (np.load(path)["X"], np.load(path)["y"]) if path else generate()
    X = X[:, np.argsort(X.var(axis=0))[-GENES_KEPT:]]

    side = eckart.PCA(n_components=1).fit_transform(X)[:, 0] > 0
    print(f"Errors from the first component: {errors(side, types)} of {len(X)}")

    start = np.array([X[~side].mean(axis=0), X[side].mean(axis=0)])
    labels = eckart.KMeans(n_clusters=2, init=start).fit_predict(X)
    print(f"Errors after k-means: {errors(labels, types)} of {len(X)}")


if __name__ == "__main__":
    main()
