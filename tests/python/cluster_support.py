"""A cluster of worker processes that only this machine can reach, and ways to watch a fit on it."""

import time
from contextlib import contextmanager

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from scipy import sparse

from support import ROOT, fitted_attributes

SETTINGS = {
    # The scheduler serves HTTP even without a dashboard. These leave it nothing to serve.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": None,
    "distributed.admin.tick.limit": "1h",
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def local_client(workers=2):
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=None,
            # With spare OpenMP threads, a task that used them would show.
            env={"PYTHONPATH": str(ROOT / "python"), "OMP_NUM_THREADS": "4"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def partitioned(X, cuts=(1, 3, 3, 50), kind=np.asarray):
    """Return X as a Dask array cut at these rows, with blocks of the given kind."""
    sizes = tuple(np.diff([0, *cuts, len(X)]).tolist())
    array = da.from_array(X, (sizes, -1))
    return array if kind is np.asarray else array.map_blocks(kind, meta=sparse.csr_array((0, 0)))


def assert_close_fit(actual, expected, tolerance=1e-6):
    """Compare all but counts of iterations, relative to each attribute's largest entry."""
    actual, expected = fitted_attributes(actual), fitted_attributes(expected)
    assert actual.keys() == expected.keys()
    for name in expected.keys() - {"n_iter_", "feature_names_in_"}:
        scale = np.abs(expected[name]).max()
        assert_allclose(actual[name], expected[name], rtol=0, atol=tolerance * scale, err_msg=name)


def eventually(condition):
    """Wait for what the cluster does in the background, and tell whether it came."""
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
