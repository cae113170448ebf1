"""Every example runs on generated data, and gives the known values on real data."""

import os
import re
import subprocess
import sys

import pytest
from PIL import Image

from support import ROOT


def run_example(name, *arguments):
    """Return the first number after the colon of each printed line."""
    printed = subprocess.check_output(
        [sys.executable, ROOT / f"examples/python/{name}.py", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
        text=True,
    )
    return {label: float(value) for label, value in re.findall(r"(.+): ([\d.]+)", printed)}


def test_cpp_quickstart(cpp_example):
    assert cpp_example("quickstart").count(": 200 rows") == 3


def test_python_quickstart():
    assert run_example("quickstart")["Adjusted Rand index against the digits"] > 0.55


def test_leukemia_on_generated_data():
    assert run_example("leukemia")["Errors after k-means"] == 0


def test_leukemia(data_file):
    assert run_example("leukemia", data_file("golub.npz")) == {
        "Errors from the first component": 4,
        "Errors after k-means": 1,
    }


def test_bound_on_generated_data():
    assert 0 < run_example("newsgroups_bound")["J is above the bound by"] < 2


def test_bound_on_newsgroups(data_file):
    printed = run_example("newsgroups_bound", data_file("20newsgroups.npz"))
    # Ten plain restarts leave 1.3% to 1.7%, by the sample of posts. The PCA start does better.
    assert 1.0 <= printed["J is above the bound by"] <= 1.7


@pytest.mark.parametrize("real", [False, True])
def test_face_parts(data_file, real):
    printed = run_example("face_parts", *([data_file("orl_faces.npz")] if real else []))
    errors = [printed[f"{name} relative error"] for name in ("PCA", "NMF", "k-means")]
    assert errors[0] <= errors[1] + 0.1
    assert errors[1] < errors[2]
    assert printed["NMF entries that are zero"] > 20
    with Image.open("face_parts.png") as picture:
        assert picture.width > picture.height
