"""Clusters scikit-learn's handwritten digits in a pipeline, then saves and reloads the model."""

import tempfile
from pathlib import Path

from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import eckart

X, digits = load_digits(return_X_y=True)
pca = eckart.PCA(n_components=0.9)
kmeans = eckart.KMeans(n_clusters=10, random_state=0)
labels = make_pipeline(pca, kmeans).fit_predict(X)
print(f"Components that keep 90% of the variance: {pca.n_components_}")
print(f"Adjusted Rand index against the digits: {adjusted_rand_score(digits, labels):.2f}")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "digits.safetensors"
    kmeans.save(path)
    print(f"Read back: {eckart.load(path)}")
