"""The generator, and the agreement of what describes the extension with the extension."""

import ast
import subprocess
import sys
import tomllib

import pytest

import eckart
from eckart import _native
from generator.headers import HeaderError, read_methods
from support import ROOT

HEADER = (ROOT / "include/eckart/linear/pca.hpp").read_text()


def read_changed(folder, old, new):
    assert old in HEADER
    path = folder / "eckart/linear/pca.hpp"
    path.parent.mkdir(parents=True)
    path.write_text(HEADER.replace(old, new))
    return read_methods(folder)[0]


def test_generated_files_are_current():
    run = subprocess.run([sys.executable, ROOT / "tools/generate.py", "--check"], check=False)
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("@real_range", "@real_rnage", "@real_rnage is not one of"),
        ("@real_range (0, 1)", "@real_range 0 to 1", "no interval"),
        ("bool whiten = false", "bool whiten", "needs a comment and a default"),
        ("bool whiten = false", "char whiten = 0", "cannot hold a char"),
        ("bool whiten = false", "bool whiten{}", "cannot read the member"),
        ("@shape (n_features)", "", "mean needs a comment and a @shape"),
        ("{ mle }", "{ mle = 3 }", "must not be given values"),
        ("@family linear", "@family centres", "@family linear"),
        ("struct PcaResult", "struct Outcome", "PcaResult is missing"),
    ],
)
def test_a_slip_in_a_header_is_named(tmp_path, old, new, reason):
    with pytest.raises(HeaderError, match=f"pca.hpp: .*{reason}"):
        read_changed(tmp_path, old, new)


@pytest.mark.parametrize(
    ("name", "command"),
    [("KMeans", "kmeans"), ("KernelKMeans", "kernel-kmeans"), ("PLSRegression", "pls-regression")],
)
def test_a_class_name_becomes_a_command(tmp_path, name, command):
    assert read_changed(tmp_path, "@python PCA @command pca", f"@python {name}").command == command


def test_the_stub_lists_what_the_extension_has():
    def compare(node, described):
        members = {(getattr(n, "name", None) or n.target.id): n for n in node.body if is_member(n)}
        assert set(members) - {"__init__"} == {
            word for word in dir(described) if not word.startswith("_")
        }
        for name, member in members.items():
            if isinstance(member, ast.ClassDef):
                compare(member, getattr(described, name))

    def is_member(node):
        return isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AnnAssign)

    compare(ast.parse((ROOT / "python/eckart/_native.pyi").read_text()), _native)


def test_the_package_and_the_library_have_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["version"] == eckart.__version__
