"""Model files, from Python and through the safetensors package."""

import json
import zlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sklearn.exceptions import NotFittedError

import eckart
from support import NAMES, fitted_attributes, make, make_with_any_of, parts

DTYPE_NAMES = {"float32": "F32", "float64": "F64", "int64": "I64", "int32": "I32"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def read(path):
    with safe_open(path, "numpy") as file:
        return load_file(path), file.metadata()


def checksum(tensors, metadata):
    """Follow docs/model-files.md."""
    pieces = [
        s.encode() for item in sorted(metadata.items()) if item[0] != "checksum" for s in item
    ]
    for name, array in sorted(tensors.items()):
        words = [name, DTYPE_NAMES[array.dtype.name], ",".join(map(str, array.shape))]
        pieces += [*map(str.encode, words), array.tobytes()]
    content = b"".join(piece + b"\n" for piece in pieces)
    return f"crc32:{zlib.crc32(content):08x}"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_loaded_equals_saved(name, dtype, path):
    X = pd.DataFrame(parts(dtype=dtype)).add_prefix('größe "')
    model = make_with_any_of(name, tol=1e-3, random_state=2**64 - 1).fit(X)
    model.save(path)
    loaded = eckart.load(str(path))
    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    expected = fitted_attributes(model)
    expected.pop("labels_", None)
    np.testing.assert_equal(fitted_attributes(loaded), expected)
    assert_array_equal(loaded.transform(X), model.transform(X), strict=True)
    with pytest.raises(ValueError, match="feature names"):
        loaded.transform(X.iloc[:, ::-1])


@pytest.mark.parametrize("name", NAMES)
def test_the_safetensors_package_reads_and_rewrites_it(name, path):
    model = make(name).fit(parts(dtype=np.float32))
    model.save(path)
    tensors, metadata = read(path)
    assert (metadata["format_version"], metadata["method"]) == ("1", name)
    assert json.loads(metadata["options"])[model._method.size_option] == 3
    assert metadata["checksum"] == checksum(tensors, metadata)
    for field, array in tensors.items():
        assert_array_equal(array, getattr(model, f"{field}_"))
    save_file(tensors, path, metadata)
    assert_array_equal(eckart.load(path).transform(parts()), model.transform(parts()))


def test_options_of_every_kind_survive(path):
    X = parts()
    for model in (
        eckart.PCA(0.9, whiten=True),
        eckart.PCA("mle"),
        eckart.PCA(0),
        eckart.KMeans(3, init=X[:3], repair=False),
        eckart.NMF(2, beta_loss=1.5, alpha_H=0.0, init="random"),
    ):
        model.fit(X).save(path)
        np.testing.assert_equal(eckart.load(path).get_params(), model.get_params())


def test_a_custom_start_is_not_stored(path):
    eckart.NMF(init="custom").fit(parts(), W=parts()[:, :3] + 1, H=parts()[:3] + 1).save(path)
    assert sorted(load_file(path)) == ["components", "n_iter", "reconstruction_err"]


def test_edited_attributes_are_saved(path):
    model = eckart.TruncatedSVD().fit(parts())
    model.components_ = -model.components_
    model.save(path)
    assert_array_equal(eckart.load(path).components_, model.components_)


@pytest.mark.parametrize(
    ("tensor_changes", "metadata_changes", "reason"),
    [
        ({"mean": np.zeros(11)}, {}, "n_features is 12"),
        ({"mean": np.zeros((1, 12))}, {}, r"should have \(n_features\)"),
        ({"mean": np.full(12, np.inf)}, {}, "mean holds NaN or infinity"),
        ({"mean": None}, {}, "mean is missing"),
        ({"extra": np.zeros(1)}, {}, "no field extra"),
        ({"n_samples": np.array(0.5)}, {}, "should hold integers"),
        ({"options.tol": np.zeros(3)}, {}, "not a float64 matrix"),
        ({}, {"format_version": "2"}, "version 2, newer"),
        ({}, {"format_version": None}, "not an eckart model"),
        ({}, {"method": "Oracle"}, "method is Oracle"),
        ({}, {"precision": "float16"}, "precision is float16"),
        ({}, {"options": '{"tol": -1}'}, "tol is -1"),
        ({}, {"options": '{"colour": 1}'}, "no option colour"),
        ({}, {"options": '{"tol": [1]}'}, "not a plain value"),
        ({}, {"options": "{"}, "not a JSON object"),
        ({}, {"preparation": '{"feature_names": ["a"]}'}, "12 features but 1 feature names"),
        ({}, {"preparation": '{"feature_names": [1]}'}, "not a list of strings"),
        ({}, {"preparation": '{"alchemy": true}'}, "prepares its data by alchemy"),
    ],
)
def test_an_unsound_file_is_refused(tensor_changes, metadata_changes, reason, path):
    eckart.PCA(3).fit(parts()).save(path)
    tensors, metadata = (
        {key: value for key, value in (old | changes).items() if value is not None}
        for old, changes in zip(read(path), (tensor_changes, metadata_changes), strict=True)
    )
    save_file(tensors, path, metadata | {"checksum": checksum(tensors, metadata)})
    with pytest.raises(ValueError, match=f"{path.name}: .*{reason}"):
        eckart.load(path)


def test_a_failed_save_leaves_the_earlier_file(path):
    model = eckart.PCA(3).fit(parts())
    model.save(path)
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        eckart.PCA().save(path)
    model.mean_[0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_system_errors_are_os_errors(path):
    with pytest.raises(FileNotFoundError, match=path.name):
        eckart.load(path)
    with pytest.raises(IsADirectoryError):
        eckart.load(path.parent)
    with pytest.raises(FileNotFoundError):
        eckart.PCA().fit(parts()).save(path / "inner")
