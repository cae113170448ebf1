"""Installs eckart as its users do, away from the checkout. The wheel and git tests see HEAD."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# The development build's depth, so that the compiler cache sees the same relative paths.
BUILD_FOLDER = "build-dir=build/wheel"

USE_THE_MODULE = """
import sys, eckart
assert eckart.__file__.startswith(sys.prefix)
print(*eckart.load("out/model.safetensors").predict([[0, 0.5], [9, 8], [1, 0]]))
"""


def run(*words, folder, **environment):
    kept = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(words, cwd=folder, env=kept | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_and_use(requirement, folder):
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    programs = folder / "venv/bin"
    install = [programs / "pip", "install", "--no-compile", "--config-settings", BUILD_FOLDER]
    run(*install, requirement, folder=folder, TMPDIR=str(folder), CCACHE_BASEDIR=str(folder))

    (folder / "points.csv").write_text("0,0\n0,1\n9,9\n9,8\n")
    fit = [programs / "eckart", "kmeans", "points.csv", "-k", "2", "-o", "out", "--json"]
    assert json.loads(run(*fit, folder=folder))["inertia"] == pytest.approx(1)
    near, far, near_again = run(programs / "python", "-c", USE_THE_MODULE, folder=folder).split()
    assert near == near_again != far


def test_wheel_built_from_the_source_distribution(tmp_path):
    run("git", "clone", "--quiet", ROOT, "source", folder=tmp_path)
    build = [sys.executable, "-m", "build", "source", "--outdir", "dist", f"-C{BUILD_FOLDER}"]
    run(*build, folder=tmp_path, TMPDIR=str(tmp_path), CCACHE_BASEDIR=str(tmp_path))
    (wheel,) = tmp_path.glob("dist/*.whl")
    install_and_use(wheel, tmp_path)
    assert not list(tmp_path.glob("venv/**/libeckart.a"))


def test_git_url(tmp_path):
    install_and_use(f"git+{ROOT.as_uri()}", tmp_path)


@pytest.mark.parametrize("flags", ["", "-O2 -march=native"])
def test_cmake_project_finds_the_installed_package(tmp_path, flags):
    run("cmake", "--install", ROOT / "build/dev", "--prefix", "prefix", folder=tmp_path)
    settings = [f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}", f"-DCMAKE_CXX_FLAGS={flags}"]
    run("cmake", "-S", ROOT / "examples/cpp", "-B", "user", "-GNinja", *settings, folder=tmp_path)
    run("cmake", "--build", "user", folder=tmp_path)
    assert run("user/quickstart", folder=tmp_path).count(": 200 rows") == 3
    assert "kmeans" in run("prefix/bin/eckart", "methods", folder=tmp_path)
