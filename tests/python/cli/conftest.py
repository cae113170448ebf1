"""Runs the programs of the development build, each test in a folder of its own."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import ROOT, parts

BUILD = Path(os.environ.get("ECKART_BUILD", ROOT / "build/dev")).resolve()


class Program:
    def __init__(self, path):
        self.path = BUILD / path

    def line(self, *arguments):
        return [str(word) for word in (self.path, *arguments)]

    def run(self, *arguments, status=0, **settings):
        done = subprocess.run(self.line(*arguments), capture_output=True, timeout=120, **settings)
        assert done.returncode == status, done.stderr
        return done

    def __call__(self, *arguments, **settings):
        return self.run(*arguments, **settings).stdout.decode()

    def json(self, *arguments, **settings):
        return json.loads(self(*arguments, "--json", **settings))

    def table(self, *arguments):
        return pd.read_csv(io.StringIO(self(*arguments)), index_col=0)

    def error(self, *arguments, status=1, **settings):
        done = self.run(*arguments, status=status, **settings)
        assert done.stdout == b""
        return done.stderr.decode()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    return Program("eckart")


@pytest.fixture
def cpp_example():
    return lambda name, *arguments: Program(f"examples/cpp/{name}")(*arguments)


@pytest.fixture
def frame():
    """A non-negative table with names on both sides, also saved as data.csv."""
    values = parts(60, 6) + np.random.default_rng(1).random((60, 6))
    ids = pd.Index([f"row{i}" for i in range(len(values))], name="sample")
    table = pd.DataFrame(values, index=ids, columns=list("abcdef"))
    table.to_csv("data.csv")
    return table


@pytest.fixture
def data_file():
    def find(name):
        path = Path(os.environ.get("ECKART_DATA", ROOT.parent / "shared/data")) / name
        if not path.exists():
            pytest.skip(f"{name} is not in the data folder; set ECKART_DATA")
        return path

    return find
