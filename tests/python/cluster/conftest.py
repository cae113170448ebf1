import pytest
from threadpoolctl import threadpool_limits

from cluster_support import local_client
from eckart._dask.executor import DaskExecutor


@pytest.fixture(scope="module")
def client():
    # The client's own threads would only fight the workers for the cores.
    with threadpool_limits(1), local_client() as client:
        yield client


@pytest.fixture
def after_each_pass(monkeypatch):
    """Return a function that installs a callback, which gets each pass's name and statistics."""

    def install(callback):
        run = DaskExecutor.run

        def watched(executor, name, packed, states):
            statistics = run(executor, name, packed, states)
            callback(name, statistics)
            return statistics

        monkeypatch.setattr(DaskExecutor, "run", watched)

    return install
