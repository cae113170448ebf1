"""eckart.scan against the same data in memory."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file
from threadpoolctl import threadpool_limits

import eckart
from support import NAMES, ROOT, clouds, make, misfit, parts

X = parts(3000, 12) + sparse.random(3000, 12, 0.2, random_state=0).toarray()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def scanned(x, memory="30K"):
    np.save("x.npy", x)
    return eckart.scan("x.npy", memory)


def values_of(scan):
    identity = eckart.TruncatedSVD(1).fit(np.eye(2, scan.shape[1]))
    identity.components_ = np.eye(scan.shape[1])
    identity.singular_values_ = identity.explained_variance_ = np.ones(scan.shape[1])
    identity.explained_variance_ratio_ = np.ones(scan.shape[1])
    if scan.feature_names:
        identity.feature_names_in_ = np.array(scan.feature_names, dtype=object)
    return identity.transform(scan)


def shuffled_entries(x):
    entries = sparse.coo_array(x)
    order = np.random.default_rng(0).permutation(entries.nnz)
    return sparse.coo_array(
        (entries.data[order], (entries.row[order], entries.col[order])), x.shape
    )


WRITERS = {
    "npy": np.save,
    "fortran": lambda file, x: np.save(file, np.asfortranarray(x)),
    "big-endian": lambda file, x: np.save(file, x.astype(">f8")),
    "csv": lambda file, x: pd.DataFrame(x).add_prefix("c").to_csv(file),
    "mtx": lambda file, x: io.mmwrite(file, shuffled_entries(x)),
    "dense mtx": io.mmwrite,
    "svmlight": lambda file, x: dump_svmlight_file(x, np.arange(len(x)), file),
}


@pytest.mark.parametrize("opener", [open, gzip.open])
@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_streams_from_many_files(kind, opener):
    for number, part in zip([1, 2, 10], np.split(X[:600], [1, 250]), strict=True):
        with opener(f"part-{number}", "wb") as file:
            WRITERS[kind](file, np.vstack([part, X[-1:]]))
    expected = np.insert(X[:600], [1, 250, 600], X[-1], axis=0)
    np.testing.assert_allclose(values_of(eckart.scan("part-*", "30K")), expected, rtol=1e-14)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("layout", [np.asarray, shuffled_entries])
def test_symmetric_matrix_market(layout, sign):
    square = X[:12] + sign * X[:12].T
    io.mmwrite("x.mtx", layout(square), symmetry="symmetric" if sign > 0 else "skew-symmetric")
    np.testing.assert_allclose(values_of(eckart.scan("x.mtx", "30K")), square)


def test_entries_in_any_order_are_sorted_on_disk():
    x = np.random.default_rng(0).integers(1, 9, (250_000, 8))
    io.mmwrite("x.mtx", shuffled_entries(x))
    np.testing.assert_array_equal(values_of(eckart.scan("x.mtx", "4M")), x)


@pytest.mark.parametrize("order", "CF")
def test_images_are_converted_piece_by_piece(order):
    images = np.random.default_rng(0).integers(256, size=(200_000, 3, 4), dtype=np.uint8)
    scan = scanned(np.asarray(images, order=order), "4M")
    assert scan.dtype == "float32"
    np.testing.assert_array_equal(values_of(scan), images.reshape(-1, 12))


@pytest.mark.parametrize("name", NAMES)
def test_every_call_agrees_with_memory(name):
    weights = np.arange(len(X)) % 4
    scan = scanned(X)
    expected, actual = make(name), make(name)
    rows = actual.fit_transform(scan, sample_weight=weights)
    expected_rows = expected.fit_transform(X, sample_weight=weights)
    # Clusters may be numbered otherwise.
    assert misfit(np.sort(rows), np.sort(expected_rows)) < 1e-5
    for call in ["transform", "predict", "score_samples", "score", "lower_bound"]:
        if method := getattr(expected, call, None):
            given = {"sample_weight": weights} if call in ("score", "lower_bound") else {}
            np.testing.assert_allclose(method(scan, **given), method(X, **given), 1e-7, 1e-9)


@pytest.mark.filterwarnings("ignore:stopped after 10")
def test_fixed_steps_from_one_start_agree_to_rounding():
    noise = np.random.default_rng(0).random((3000, 12))
    scan = scanned(noise)
    kmeans = eckart.KMeans(8, init=noise[:8], max_iter=10, tol=0)
    np.testing.assert_array_equal(kmeans.fit_predict(scan), kmeans.fit_predict(noise))
    nmf = eckart.NMF(4, init="random", max_iter=10, tol=0, random_state=0)
    assert misfit(nmf.fit(scan).components_, nmf.fit(noise).components_) < 1e-10


def test_a_file_sorted_by_class_fits_as_well_as_memory():
    rng = np.random.default_rng(0)
    # Enough rows for samples that are themselves streamed.
    x, _ = clouds(rng.normal(size=(12, 6)), 30_000, 0.7)
    scan, shuffled = scanned(x, "1700K"), rng.permutation(x)
    with threadpool_limits(1):
        losses = [
            [eckart.KMeans(12, random_state=seed).fit(data).inertia_ for seed in range(3)]
            for data in (scan, shuffled)
        ]
    assert np.mean(losses[0]) < 1.001 * np.mean(losses[1])


def test_results_for_rows_map_a_file_that_has_no_name(tmp_path):
    def mapped():
        lines = Path("/proc/self/maps").read_text().splitlines()
        return [line for line in lines if f"{tmp_path}/eckart-" in line]

    labels = eckart.KMeans(3).fit(scanned(X)).labels_
    (line,) = mapped()
    assert line.startswith(f"{labels.ctypes.data:x}-")
    assert [path.name for path in tmp_path.iterdir()] == ["x.npy"]
    del labels
    assert not mapped()


def test_a_file_that_must_come_from_disk_gives_the_same_bits():
    scan = scanned(np.tile(X, (80, 1)), "4M")
    cached = eckart.PCA(3).fit_transform(scan)
    with Path("x.npy").open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    np.testing.assert_array_equal(eckart.PCA(3).fit_transform(scan), cached)


def test_weights_and_results_keep_to_the_budget():
    np.save("x.npy", np.tile(X[:, :3].astype(np.float32), (1500, 1)))
    script = """if True:
        import eckart, numpy as np
        def size(key):
            return 1024 * int(open("/proc/self/status").read().split(key)[1].split()[0])
        scan = eckart.scan("x.npy", "5M")
        kmeans, weights = eckart.KMeans(8), np.full(scan.shape[0], 2.0)
        before = size("VmRSS:")
        distances = kmeans.fit_transform(scan, sample_weight=weights)
        assert distances.nbytes > 100e6 + scan.memory > size("VmHWM:") - before
    """
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_text_is_parsed_once():
    # A pipe cannot be read again.
    os.mkfifo("pipe")
    np.savetxt("x.csv", X, delimiter=",")
    with subprocess.Popen(["cp", "x.csv", "pipe"]):
        scan = eckart.scan("pipe", "30K")
    assert eckart.NMF(3).fit(scan).n_iter_ > 1


def test_names_and_ids():
    frame = pd.DataFrame(X[:50, :3], columns=list("abc"), index=[f"r{i}" for i in range(50)])
    frame.to_csv("x.csv")
    frame[list("cab")].to_csv("other.csv")
    scan = eckart.scan("x.csv")
    assert scan.row_ids(-2) == ["r48", "r49"]
    pca = eckart.PCA(2).fit(scan)
    assert list(pca.feature_names_in_) == list("abc")
    with pytest.raises(ValueError, match="feature names should match"):
        pca.transform(eckart.scan("other.csv"))
    picked = eckart.scan("other.csv", columns=pca.feature_names_in_)
    np.testing.assert_allclose(pca.transform(picked), pca.transform(frame), atol=1e-12)


def test_a_changed_file_is_an_error():
    scan = scanned(X)
    np.save("new.npy", X + 1)
    shutil.move("new.npy", "x.npy")
    with pytest.raises(ValueError, match=r"x\.npy was changed"):
        eckart.PCA(2).fit(scan)


def test_refusals(monkeypatch):
    with pytest.raises(FileNotFoundError):
        eckart.scan("part-*.csv")
    np.savez("x.npz", X)
    with pytest.raises(ValueError, match="cannot be streamed"):
        eckart.scan("x.npz")
    with pytest.raises(ValueError, match="such as 500M"):
        scanned(X, "plenty")
    scan = scanned(X)
    with pytest.raises(ValueError, match=r"sample_weight\[1\] is -1"):
        eckart.PCA(2).fit(scan, sample_weight=-np.arange(len(X)))
    with pytest.raises(TypeError, match="never loaded whole"):
        np.asarray(scan)
    monkeypatch.setenv("TMPDIR", "absent")
    with pytest.raises(OSError, match="absent"):
        eckart.KMeans(2).fit(scan)


def test_scan_imports_nothing_heavy():
    np.save("x.npy", X)
    script = "import eckart, sys; eckart.scan('x.npy'); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, env={"PYTHONPATH": ROOT / "python"})
