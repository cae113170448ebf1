"""The readers, against the writers of NumPy, SciPy and pandas."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose
from scipy import sparse

X = np.random.default_rng(0).integers(0, 9, (5, 6)) * (np.arange(30).reshape(5, 6) % 4 > 0)


@pytest.fixture
def assert_reads(command):
    """An SVD that keeps every component gives the matrix back."""

    def check(path, expected, *flags):
        command("svd", path, "-k", min(expected.shape), "-o", "out", "--force", *flags)
        rows, axes = (pd.read_csv(f"out/{f}.csv", index_col=0) for f in ("rows", "components"))
        assert_allclose(rows.to_numpy() @ axes.to_numpy(), expected, atol=1e-3)

    return check


def idx(array, code):
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("dtype", "precision"),
    [(dtype, "float32") for dtype in ["b1", "i1", "u1", "i2", "u2", "f2", "f4"]]
    + [(dtype, "float64") for dtype in ["i4", "u4", "i8", "u8", "f8", "g"]],
)
def test_npy_of_every_type(command, assert_reads, order, dtype, precision):
    array = (X if dtype[0] == "u" else X - 3).astype(order + dtype)
    np.save("x.npy", array)
    assert_reads("x.npy", array.astype(float))
    assert command.json("inspect", "x.npy")["dtype"] == precision


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(30,), (5, 6), (5, 2, 3)])
def test_npy_of_every_layout(assert_reads, version, order, shape):
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, np.array(X.reshape(shape), float, order=order), version)
    assert_reads("x.npy", X.reshape(shape[0], -1))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_dense_npz(command, assert_reads, save):
    names = ["é", "日本", "c", "d", "e", "f"]
    save("x.npz", other=X.T, X=X, feature_names=names)
    assert_reads("x.npz", X)
    assert command.json("inspect", "x.npz")["feature_names"] == names

    save("x.npz", y=np.array(list("abcde"), object), counts=X)
    assert_reads("x.npz", X)

    save("x.npz", train=X, test=X[:2])
    assert "--array" in command.error("pca", "x.npz")
    assert_reads("x.npz", X[:2], "--array", "test")


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_npz(command, assert_reads, kind):
    sparse.save_npz("x.npz", kind(X))
    assert_reads("x.npz", X)
    assert command.json("inspect", "x.npz")["sparse"]


def test_repeated_sparse_entries_add_up(assert_reads):
    matrix = sparse.coo_matrix(([1.0, 2, 4], ([1, 0, 1], [0, 1, 0])))
    sparse.save_npz("x.npz", matrix)
    assert_reads("x.npz", matrix.toarray())


@pytest.mark.parametrize("kind", [np.asarray, sparse.coo_matrix])
@pytest.mark.parametrize(
    ("symmetry", "matrix"),
    [("general", X), ("symmetric", X @ X.T / 8), ("skew-symmetric", X[:, :5] - X[:, :5].T)],
)
def test_matrix_market(assert_reads, kind, symmetry, matrix):
    scipy.io.mmwrite("x.mtx", kind(matrix), symmetry=symmetry)
    assert_reads("x.mtx", matrix)


@pytest.mark.parametrize(
    ("dtype", "code"), [("u1", 8), ("i1", 9), ("i2", 11), ("i4", 12), ("f4", 13), ("f8", 14)]
)
def test_idx(assert_reads, dtype, code):
    Path("x").write_bytes(idx(X.reshape(5, 2, 3).astype(dtype), code))
    assert_reads("x", X)


@pytest.fixture(params=["x.npy", "x.npz", "sparse.npz", "x.mtx", "x.idx", "x.csv"])
def content(request):
    np.save("x.npy", X.astype(float))
    np.savez("x.npz", X)
    sparse.save_npz("sparse.npz", sparse.csr_matrix(X))
    scipy.io.mmwrite("x.mtx", sparse.coo_matrix(X))
    Path("x.idx").write_bytes(idx(X.astype("u1"), 8))
    pd.DataFrame(X).to_csv("x.csv")
    return Path(request.param).read_bytes()


def test_gzip_in_several_streams(assert_reads, content):
    Path("packed").write_bytes(gzip.compress(content[:20]) + gzip.compress(content[20:]))
    assert_reads("packed", X)


def test_standard_input(command, content):
    Path("file").write_bytes(content)
    assert command.json("pca", "-", input=content) == command.json("pca", "file")


def test_truncated_files_are_refused(command, content):
    Path("cut").write_bytes(content[:-9])
    message = command.error("pca", "cut")
    assert message.startswith("eckart: error: cut: ")
    assert "truncated" in message or "line 6" in message
    Path("cut").write_bytes(gzip.compress(content)[:-3])
    assert "truncated" in command.error("pca", "cut")


@pytest.mark.parametrize("shape", [(10**9, 10**9), (2**62, 4), (2**32, 2**32)])
def test_absurd_npy_shapes_are_refused(command, shape):
    with Path("x.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    assert "truncated or damaged" in command.error("pca", "x.npy")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (X.astype(complex), "complex"),
        (X.astype(object), "pickled"),
        (X.astype(str), "text"),
        (np.zeros(3, "f4,i4"), "named fields"),
        (np.zeros((0, 3)), "at least one row"),
        (np.float64(1), "at least one row"),
    ],
)
def test_arrays_that_are_no_real_matrix_are_refused(command, array, cause):
    np.save("x.npy", array)
    assert cause in command.error("pca", "x.npy")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"indices": [0, 7]}, "outside the shape"),
        ({"indptr": [0, 3, 2]}, "indptr"),
        ({"shape": [2, 10**12]}, "a side must be"),
        ({"format": "bsr"}, "tocsr"),
    ],
)
def test_inconsistent_sparse_files_are_refused(command, change, cause):
    arrays = {"format": "csr", "shape": [2, 2], "data": [1, 2], "indices": [0, 1]}
    np.savez("x.npz", **arrays | {"indptr": [0, 1, 2]} | change)
    assert cause in command.error("svd", "x.npz")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("usarrests.csv", (50, 4)),
        ("files/NCI60.csv", (64, 6830)),
        ("files/lund_a.mtx", (147, 147)),
        ("files/jgl009.mtx", (9, 9)),
        ("orl_faces.npz", (400, 10304)),
        ("bbc.npz", (2225, 12421)),
    ],
)
def test_files_as_others_saved_them(command, data_file, name, shape):
    read = command.json("inspect", data_file(name))
    assert (read["n_samples"], read["n_features"]) == shape
