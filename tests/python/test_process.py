"""Threads, forks, signals and imports. Most cases need an interpreter of their own."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import eckart
from support import NAMES, assert_same_fit, make, parts

PREAMBLE = """
import os, pickle, signal, time, warnings
import numpy as np
from support import *
warnings.simplefilter("ignore")
"""

# Parameters with which a fit to a large table of noise takes many seconds.
SLOW = {"KMeans": {"n_init": 1000}, "NMF": {"init": "random", "tol": 0}}


@contextmanager
def interpreter(code, threads=2, preamble=PREAMBLE):
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    folders = [Path(eckart.__file__).parents[1], Path(__file__).parent]
    environment["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    environment["OMP_NUM_THREADS"] = str(threads)
    command = [sys.executable, "-u", "-c", preamble + dedent(code)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def output_of(code, **settings):
    with interpreter(code, **settings) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output.strip()


def test_import_leaves_scikit_learn_until_a_class_is_used():
    code = """
        import sys, eckart
        print("sklearn" in sys.modules, "PCA" in dir(eckart), hasattr(eckart, "Oracle"))
        eckart.PCA
        print("sklearn" in sys.modules)
    """
    assert output_of(code, preamble="").split() == ["False", "True", "False", "True"]


def test_one_thread_and_three_give_the_same_bits():
    code = """
        import hashlib
        X = np.random.default_rng(0).random((20_000, 8))
        for name in NAMES:
            fitted = fitted_attributes(make_with_any_of(name, 5, tol=1e-2).fit(X))
            print(name, hashlib.sha256(pickle.dumps(fitted)).hexdigest())
    """
    assert output_of(code, threads=1) == output_of(code, threads=3)


@pytest.mark.parametrize(("threads", "limit"), [(1, None), (2, 1)])
def test_a_thread_limit_holds_for_linear_algebra_too(threads, limit):
    code = f"""
        from threadpoolctl import threadpool_limits
        X = np.random.default_rng(0).random((10_000, 200))
        models = [make_with_any_of(name, tol=1e-2) for name in NAMES]
        with threadpool_limits({limit}):
            # Lets the pools that started on import fall asleep.
            time.sleep(0.3)
            cpu, wall = time.process_time(), time.perf_counter()
            while time.perf_counter() < wall + 0.4:
                for model in models:
                    model.fit(X)
            print((time.process_time() - cpu) / (time.perf_counter() - wall))
    """
    assert float(output_of(code, threads=threads)) < 1.1


def test_a_forked_process_can_fit():
    code = """
        X = parts(30_000, 60)
        before = [make(name).fit(X) for name in NAMES]
        if os.fork() == 0:
            signal.alarm(30)
            for name, expected in zip(NAMES, before):
                assert_same_fit(make(name).fit(X), expected)
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert output_of(code) == "0"


@pytest.mark.parametrize("name", NAMES)
def test_ctrl_c_stops_a_fit_within_a_second(name):
    code = f"""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(60)
        X = np.random.default_rng(0).random((5000, 4000))
        model = make("{name}", 1000, **{SLOW.get(name, {})})
        try:
            print("started")
            model.fit(X)
        except KeyboardInterrupt:
            print("interrupted", fitted_attributes(model))
        print(make("{name}").fit(parts()).n_features_in_)
    """
    with interpreter(code) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.2)
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted {}\n"
        assert time.perf_counter() - sent < 1
        assert process.stdout.read() == "12\n"


def test_running_out_of_memory_is_a_memory_error():
    code = """
        import resource
        model = eckart.PCA(2).fit(parts())
        resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36))
        try:
            model.transform(np.broadcast_to(0.0, (2**40, 12)))
        except MemoryError:
            print("refused")
    """
    assert output_of(code) == "refused"


@pytest.mark.filterwarnings("ignore")
def test_other_threads_run_during_a_fit():
    X = np.random.default_rng(0).random((20_000, 100))
    worker = threading.Thread(target=eckart.NMF(20, tol=0, max_iter=100).fit, args=[X])
    ticks = [time.perf_counter()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
    assert len(ticks) > 20


@pytest.mark.parametrize("name", NAMES)
def test_threads_share_data_and_models(name):
    X = parts(3000)
    shared = make(name).fit(X)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: (make(name).fit(X), shared.transform(X)), range(8)))
    for model, scores in results:
        assert_same_fit(model, shared)
        assert_array_equal(scores, shared.transform(X))
