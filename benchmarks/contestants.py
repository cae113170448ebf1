"""How each library is called. Its module is imported before the clock starts.

All keep their defaults, apart from the size, the seed, the threads and what their name says.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.datasets import Input
from benchmarks.losses import Answer
from benchmarks.workloads import Workload

OURS = "eckart"
REFERENCE = "scikit-learn"


@dataclass(frozen=True)
class Run:
    x: Input
    workload: Workload
    seed: int
    threads: int

    @property
    def k(self) -> int:
        return self.workload.k

    def stepped(self, **settings: Any) -> dict[str, Any]:
        """The settings if the workload fixes the number of Lloyd steps, and otherwise none."""
        return settings if self.workload.steps else {}


def estimator_subspace(estimator: Any, run: Run, **settings: Any) -> Answer:
    return Answer(estimator(run.k, random_state=run.seed, **settings).fit(run.x).components_)


def estimator_kmeans(estimator: Any, run: Run, **settings: Any) -> Answer:
    if run.workload.steps:
        # One start for all that take it, so that their losses differ only by rounding.
        rows = np.random.default_rng(run.seed).choice(run.x.shape[0], run.k, replace=False)
        settings |= {"init": run.x[rows], "n_init": 1, "max_iter": run.workload.steps, "tol": 0}
    model = estimator(n_clusters=run.k, random_state=run.seed, **settings).fit(run.x)
    return Answer(model.cluster_centers_, model.labels_)


def estimator_nmf(estimator: Any, run: Run, **settings: Any) -> Answer:
    model = estimator(run.k, random_state=run.seed, **settings)
    weights = model.fit_transform(run.x)
    return Answer(model.components_, weights)


def scipy_svds(svds: Any, run: Run, solver: str) -> Answer:
    return Answer(svds(run.x, run.k, solver=solver, random_state=run.seed)[2])


def primme_svds(svds: Any, run: Run, **settings: Any) -> Answer:
    return Answer(svds(run.x, run.k, **settings)[2])


def scran_pca(run_pca: Any, run: Run) -> Answer:
    result = run_pca(run.x.T, number=run.k, seed=run.seed, num_threads=run.threads)
    return Answer(result["rotation"].T)


def scran_kmeans(cluster: Any, run: Run) -> Answer:
    steps = run.stepped(
        init_method="random", refine_method="lloyd", lloyd_iterations=run.workload.steps
    )
    result = cluster(run.x.T, run.k, seed=run.seed, num_threads=run.threads, **steps)
    return Answer(result["centers"].T, result["clusters"])


def faiss_pca(pca_matrix: Any, run: Run) -> Answer:
    from faiss import vector_to_array

    model = pca_matrix(run.x.shape[1], run.k)
    model.train(run.x)
    return Answer(vector_to_array(model.A).reshape(run.k, -1))


def faiss_kmeans(kmeans: Any, run: Run) -> Answer:
    steps = run.stepped(niter=run.workload.steps, max_points_per_centroid=len(run.x))
    model = kmeans(run.x.shape[1], run.k, seed=run.seed, **steps)
    model.train(run.x)
    return Answer(model.centroids, model.assign(run.x)[1])


def super_kmeans(kmeans: Any, run: Run, **settings: Any) -> Answer:
    settings |= run.stepped(iters=run.workload.steps, sampling_fraction=1.0, hierarchical=False)
    model = kmeans(run.k, run.x.shape[1], seed=run.seed, n_threads=run.threads, **settings)
    centres = model.train(run.x)
    return Answer(centres, model.assign_training_points(run.x, centres))


def rabitq_kmeans(kmeans: Any, run: Run) -> Answer:
    steps = run.stepped(niter=run.workload.steps)
    model = kmeans(run.x.shape[1], run.k, seed=run.seed, num_threads=run.threads, **steps)
    model.train(run.x)
    return Answer(model.centroids, model.assignments)


def sparse_kmeans(kmeans: Any, run: Run) -> Answer:
    model = kmeans(n_clusters=run.k, n_threads=run.threads, random_state=run.seed)
    labels = model.fit(run.x)
    return Answer(model.centroids.to_dense(fill_value=0), labels)


def geo_kmeans(kmeans: Any, run: Run) -> Answer:
    steps = run.stepped(max_iter=run.workload.steps, tol=0)
    model = kmeans(run.k, random_state=run.seed, **steps).fit(run.x)
    return Answer(model.cluster_centers_, model.labels_)


def clostera_kmeans(clusterer: Any, run: Run) -> Answer:
    steps = run.stepped(iterations=run.workload.steps, init="random")
    model = clusterer(k=run.k, metric="l2", seed=run.seed, **steps)
    labels = model.fit_predict(run.x)
    return Answer(model.cluster_centers_, labels)


# mlpack overwrites an input that it may not copy, and takes a seed of 0 to mean the clock.
def mlpack_pca(pca: Any, run: Run) -> Answer:
    return Answer(None, pca(run.x, new_dimensionality=run.k, copy_all_inputs=True)["output"])


def mlpack_kmeans(kmeans: Any, run: Run, **settings: Any) -> Answer:
    settings |= run.stepped(max_iterations=run.workload.steps)
    result = kmeans(
        run.k, run.x, labels_only=True, seed=run.seed + 1, copy_all_inputs=True, **settings
    )
    return Answer(result["centroid"], result["output"])


def mlpack_nmf(nmf: Any, run: Run) -> Answer:
    result = nmf(run.x, run.k, seed=run.seed + 1, copy_all_inputs=True)
    return Answer(result["h"], result["w"])


def planc_nmf(nmf: Any, run: Run, algo: str) -> Answer:
    x = np.asfortranarray(run.x, np.float64) if isinstance(run.x, np.ndarray) else run.x.tocsc()
    result = nmf(x, run.k, algo=algo, ncores=run.threads)
    return Answer(np.array(result.H).T, np.array(result.W))


def nmf_torch(run_nmf: Any, run: Run, **settings: Any) -> Answer:
    precision = "float" if run.x.dtype == np.float32 else "double"
    weights, parts, _ = run_nmf(
        run.x, run.k, random_state=run.seed, n_jobs=run.threads, fp_precision=precision, **settings
    )
    return Answer(parts, weights)


def torch_nmf(nmf: Any, run: Run, beta: int) -> Answer:
    import torch

    torch.manual_seed(run.seed)
    if isinstance(run.x, np.ndarray):
        x = torch.from_numpy(run.x)
    else:
        entries = run.x.tocoo()
        x = torch.sparse_coo_tensor(np.array(entries.coords), entries.data, entries.shape)
        x = x.coalesce()
    model = nmf(x.shape, rank=run.k).to(x.dtype)
    model.fit(x, beta=beta)
    return Answer(model.W.detach().numpy().T, model.H.detach().numpy())


ANY = ("float32", "float64", "sparse")
DENSE = ("float32", "float64")
# These compute in float32 whatever they are given, so float64 would be no equal contest.
FLOAT32 = ("float32",)
SPARSE = ("sparse",)


@dataclass(frozen=True)
class Contestant:
    name: str
    #: The class or function that `call` is given, as "module:name".
    entry: str
    call: Callable[..., Answer]
    inputs: tuple[str, ...] = ANY
    settings: dict[str, Any] = field(default_factory=dict)
    #: False if it cannot be held to a number of Lloyd steps.
    takes_steps: bool = True


C = Contestant
KL = {"beta_loss": "kullback-leibler"}

# The likeliest winners come first, since the fastest so far sets the time limit of the rest.
CONTESTANTS: dict[str, list[Contestant]] = {
    "pca": [
        C(OURS, "eckart:PCA", estimator_subspace),
        C(REFERENCE, "sklearn.decomposition:PCA", estimator_subspace),
        C("intelex", "sklearnex.decomposition:PCA", estimator_subspace, DENSE),
        C("faiss", "faiss:PCAMatrix", faiss_pca, FLOAT32),
        C("scranpy", "scranpy:run_pca", scran_pca),
        C("mlpack", "mlpack:pca", mlpack_pca, DENSE),
    ],
    "svd": [
        C(OURS, "eckart:TruncatedSVD", estimator_subspace),
        C(REFERENCE, "sklearn.decomposition:TruncatedSVD", estimator_subspace),
        C("scipy-propack", "scipy.sparse.linalg:svds", scipy_svds, ANY, {"solver": "propack"}),
        C("scipy-arpack", "scipy.sparse.linalg:svds", scipy_svds, ANY, {"solver": "arpack"}),
        C("primme", "primme:svds", primme_svds),
        C("primme-loose", "primme:svds", primme_svds, ANY, {"tol": 1e-2}),
    ],
    "kmeans": [
        C(OURS, "eckart:KMeans", estimator_kmeans),
        C(REFERENCE, "sklearn.cluster:KMeans", estimator_kmeans),
        C("superkmeans", "superkmeans:SuperKMeans", super_kmeans, FLOAT32),
        *(
            C(
                f"superkmeans-{q}",
                "superkmeans:SuperKMeans",
                super_kmeans,
                FLOAT32,
                {"quantizer": q},
            )
            for q in ("sq8", "rabitq")
        ),
        C("rabitqlib", "rabitqlib:RaBitQKMeans", rabitq_kmeans, FLOAT32),
        C("rabitqlib-graph", "rabitqlib:QGKMeans", rabitq_kmeans, FLOAT32),
        C("faiss", "faiss:Kmeans", faiss_kmeans, FLOAT32),
        C("faiss-super", "faiss:SuperKmeans", faiss_kmeans, FLOAT32),
        C("intelex", "sklearnex.cluster:KMeans", estimator_kmeans),
        C("sparsekmeans", "sparsekmeans:LloydKmeans", sparse_kmeans, SPARSE),
        C("sparsekmeans-elkan", "sparsekmeans:ElkanKmeans", sparse_kmeans, SPARSE),
        C("clostera", "clostera:Clusterer", clostera_kmeans, FLOAT32),
        C("scranpy", "scranpy:cluster_kmeans", scran_kmeans, DENSE),
        C("geokmeans", "geokmeans:GeoKMeans", geo_kmeans, DENSE),
        C("mlpack-hamerly", "mlpack:kmeans", mlpack_kmeans, DENSE, {"algorithm": "hamerly"}),
        C("bkmeans", "bkmeans:BKMeans", estimator_kmeans, DENSE, takes_steps=False),
    ],
    "nmf": [
        C(OURS, "eckart:NMF", estimator_nmf),
        C(REFERENCE, "sklearn.decomposition:NMF", estimator_nmf),
        C("nmf-torch", "nmf:run_nmf", nmf_torch, DENSE),
        C("nmf-torch-online", "nmf:run_nmf", nmf_torch, DENSE, {"mode": "online"}),
        *(
            C(f"pyplanc-{a}", "pyplanc:nmf", planc_nmf, ANY, {"algo": a})
            for a in ("hals", "anlsbpp")
        ),
        C("torchnmf", "torchnmf.nmf:NMF", torch_nmf, ANY, {"beta": 2}),
        C("mlpack", "mlpack:nmf", mlpack_nmf, DENSE),
    ],
    "nmf-kl": [
        C(OURS, "eckart:NMF", estimator_nmf, ANY, KL),
        C(REFERENCE, "sklearn.decomposition:NMF", estimator_nmf, ANY, KL | {"solver": "mu"}),
        C("nmf-torch", "nmf:run_nmf", nmf_torch, DENSE, KL | {"algo": "mu"}),
        C("torchnmf", "torchnmf.nmf:NMF", torch_nmf, ANY, {"beta": 1}),
    ],
}


def contestants_for(workload: Workload, input_kind: str) -> list[Contestant]:
    return [
        contestant
        for contestant in CONTESTANTS[workload.task]
        if input_kind in contestant.inputs and (contestant.takes_steps or not workload.steps)
    ]
