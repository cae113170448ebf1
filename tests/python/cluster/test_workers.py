"""Where the data is during a fit, what is left after it, and what a fit survives."""

import gc
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from itertools import count

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import eckart
from cluster_support import eventually, partitioned
from support import ROOT

NOISE = np.random.default_rng(0).random((2000, 20))


def steps_of_nmf(steps):
    return eckart.NMF(4, init="random", tol=0, max_iter=steps)


def keys_on(client):
    return set(client.cluster.scheduler.tasks)


@pytest.fixture
def idle_client(client):
    client.wait_for_workers(2)
    gc.collect()
    assert eventually(lambda: not keys_on(client))
    return client


def test_the_cluster_listens_only_to_this_machine(client):
    processes = [psutil.Process(pid) for pid in [os.getpid(), *client.run(os.getpid).values()]]
    assert len({process.pid for process in processes}) == 3
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_data_in_memory_does_not_import_dask():
    code = "import eckart, sys; eckart.PCA(1).fit([[0], [1]]); print('dask' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"False\n"


@pytest.mark.parametrize(
    "model", [eckart.PCA(3), eckart.KMeans(3, max_iter=3), steps_of_nmf(3)], ids=type
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_nothing_gathers_on_the_client(client, model):
    X = da.random.default_rng(0).random((1_000_000, 16), chunks=(250_000, -1))
    eckart.PCA(1).fit_transform(X[:9]).compute()  # Imports are not counted.
    # The scheduler is in this process too, so whatever passes through it is counted.
    tracemalloc.start()
    try:
        with dask.config.set({"eckart.sample-bytes": "1MB"}):
            clone(model).fit_transform(X).sum().compute()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # Less than a float64 for each row.
    assert peak < X.nbytes / 16


def test_the_input_is_computed_once(client, tmp_path):
    def read(block, block_id):
        with (tmp_path / "reads").open("a") as log:
            print(block_id[0], file=log)
        return block

    model = eckart.KMeans(3)
    scores = model.fit_transform(partitioned(NOISE, [700, 1400]).map_blocks(read, meta=NOISE[:0]))
    dask.compute(scores, model.labels_)
    assert sorted((tmp_path / "reads").read_text().split()) == ["0", "1", "2"]


def test_tasks_start_no_threads(client):
    def count_threads():
        return client.run(lambda: psutil.Process().num_threads() - threading.active_count())

    X = da.random.default_rng(0).random((40_000, 100), chunks=(20_000, -1))
    X.sum().compute()
    client.run(lambda: __import__("eckart._dask.tasks") and None)
    before = count_threads()
    eckart.PCA(3).fit_transform(X).compute()
    assert count_threads() == before


def test_only_the_labels_stay_on_the_cluster(idle_client):
    model = eckart.KMeans(3).fit(partitioned(NOISE, [1000]))
    labels = {future.key for future in idle_client.futures_of(model.labels_)}
    assert eventually(lambda: {k for k, where in idle_client.who_has().items() if where} == labels)
    del model
    assert eventually(lambda: not keys_on(idle_client))


def test_row_state_goes_when_the_fit_drops_it(idle_client, after_each_pass):
    sizes = {}

    def weigh(name, statistics):
        held = idle_client.nbytes(summary=False)
        sizes[name] = sum(size for key, size in held.items() if name in str(key) and size)

    after_each_pass(weigh)
    steps_of_nmf(3).fit(partitioned(NOISE, [1000]))
    # The last pass makes a W of 4 columns, when the padded one of 8 is gone.
    assert 0 < sizes["least_squares_projection"] < len(NOISE) * 8 * 8


def test_lineage_is_bounded(idle_client, after_each_pass):
    known = []
    after_each_pass(lambda name, statistics: known.append(len(keys_on(idle_client))))
    with dask.config.set({"eckart.checkpoint-passes": 4}):
        steps_of_nmf(60).fit(partitioned(NOISE, [1000]))
    # Without checkpoints, each step would leave a task for each of the two partitions.
    assert max(known) < 60
    assert eventually(lambda: not keys_on(idle_client))


def test_ctrl_c_cancels_the_fit_and_its_tasks(idle_client, after_each_pass):
    passes = count()
    timer = threading.Timer(0.005, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    after_each_pass(lambda name, statistics: next(passes) == 5 and timer.start())
    model = steps_of_nmf(1000)
    # A job that a shell starts in the background ignores the signal otherwise.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as interrupt:
        model.fit(partitioned(NOISE, [1000]))
    # An interactive session keeps the traceback too.
    assert interrupt.traceback
    assert not hasattr(model, "components_")
    assert eventually(lambda: not keys_on(idle_client))


@pytest.mark.parametrize(
    ("model", "checkpoint_passes"),
    [(eckart.KMeans(20, init="random", n_init=1), 1000), (steps_of_nmf(20), 4)],
    ids=["from the start", "from a checkpoint"],
)
def test_a_fit_survives_the_death_of_a_worker(
    idle_client, after_each_pass, model, checkpoint_passes
):
    X = partitioned(NOISE, [500, 1000, 1500])
    expected = clone(model).fit(X).transform(NOISE)
    passes = count(1)
    killed = []

    def kill_halfway(name, statistics):
        if next(passes) == 12:
            holders = idle_client.who_has()
            address = next(where[0] for key, where in holders.items() if name in str(key) and where)
            killed.append(idle_client.run(os.getpid, workers=[address])[address])
            os.kill(killed[0], signal.SIGKILL)

    after_each_pass(kill_halfway)
    with dask.config.set({"eckart.checkpoint-passes": checkpoint_passes}):
        model = clone(model).fit(X)
    assert killed
    assert_array_equal(model.transform(NOISE), expected)
