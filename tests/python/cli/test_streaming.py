"""The command on input that it streams."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from support import parts

BUDGET = 24 << 20
FITS = [
    ["pca", "-k", 2],
    ["svd", "-k", 2],
    ["kmeans", "-k", 3],
    ["nmf", "-k", 2, "--max-iter", 2],
]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Ten budgets of wide rows, and narrow rows whose state is larger still."""
    folder = tmp_path_factory.mktemp("large")
    wide = parts(3000, 400, np.float32)
    np.save(folder / "wide.npy", np.tile(wide, (10 * BUDGET // wide.nbytes + 1, 1)))
    np.save(folder / "narrow.npy", np.tile(parts(3000, 3, np.float32), (1500, 1)))
    (folder / "ids.csv").write_text(
        "id,x,y,w\n" + "".join(f"{'u' * 30}{i},{i % 7},{i % 5},2\n" for i in range(1000)) * 3000
    )
    yield folder
    for path in folder.iterdir():
        path.unlink()


def peak_bytes(command, *arguments):
    # The peak that wait4 gives includes the parent's at the fork, so a small parent is used.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    line = [sys.executable, "-c", script, *command.line(*arguments)]
    # Threads that spin between blocks crawl on a busy machine.
    environment = os.environ | {"OMP_WAIT_POLICY": "passive"}
    done = subprocess.run(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True, env=environment
    )
    return 1024 * int(done.stderr.split()[-1])


@pytest.mark.parametrize("name", ["wide.npy", "narrow.npy"])
@pytest.mark.parametrize("fit", FITS, ids=lambda fit: fit[0])
def test_peak_memory_keeps_to_the_budget(command, large, fit, name):
    output = ["-o", large.parent / "out", "--force"] if name == "wide.npy" else []
    assert peak_bytes(command, *fit, large / name, "--memory", BUDGET, *output) < BUDGET + 100e6


def test_ids_weights_and_output_keep_to_the_budget(command, large):
    given = [large / "ids.csv", "--memory", BUDGET]
    assert (
        peak_bytes(command, "kmeans", *given, "-k", 2, "--weights", "w", "-o", "out")
        < BUDGET + 100e6
    )
    Path("out/rows.csv").unlink()
    assert peak_bytes(command, "apply", "out/model.safetensors", *given, "--json") < BUDGET + 100e6


def test_results_equal_those_in_memory(command, frame):
    frame[:25].to_csv("part-0.csv.gz")
    frame[25:].to_csv("part-1.csv.gz")
    options = ["-k", 2, "--weights", "f"]
    command("pca", "data.csv", *options, "-o", "one")
    command("pca", "part-0.csv.gz", "part-1.csv.gz", *options, "-o", "held")
    summary = command(
        "pca", "part-0.csv.gz", "part-1.csv.gz", *options, "--memory", "4K", "-o", "s"
    )
    assert "part-0.csv.gz and 1 more file" in summary
    assert "memory budget of 4K" in summary
    assert Path("held/rows.csv").read_text() == Path("one/rows.csv").read_text()
    expected = pd.read_csv("one/rows.csv", index_col=0)
    pd.testing.assert_frame_equal(pd.read_csv("s/rows.csv", index_col=0), expected)
    applied = command.table("apply", "s/model.safetensors", "data.csv", "--memory", "4K")
    pd.testing.assert_frame_equal(applied, expected)


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_it_streams_by_itself_under_a_limit(command, large, limit):
    def confine():
        resource.setrlimit(limit, (600 << 20, 600 << 20))

    settings = {"preexec_fn": confine, "env": os.environ | {"OMP_NUM_THREADS": "2"}}
    assert "Streamed" in command("kmeans", large / "wide.npy", "-k", 3, **settings)
    np.save("small.npy", parts())
    assert "Streamed" not in command("kmeans", "small.npy", "-k", 3, **settings)


@pytest.mark.parametrize("name", ["narrow.npy", "ids.csv"])
def test_a_full_disk_is_an_error(command, large, name):
    def confine():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    message = command.error("kmeans", large / name, "--memory", "8M", preexec_fn=confine)
    assert "cannot keep temporary files" in message
    assert "File too large" in message


def test_a_small_folder_in_ram_is_warned_of_and_fills(command, large, tmp_path):
    folder = tmp_path / "ram"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "none", folder]
    if subprocess.run(mount, capture_output=True).returncode != 0:
        pytest.skip("a tmpfs cannot be mounted")
    try:
        environment = os.environ | {"TMPDIR": str(folder)}
        message = command.error("kmeans", large / "narrow.npy", "--memory", "8M", env=environment)
    finally:
        subprocess.run(["umount", folder], check=True)
    assert "is in RAM" in message
    assert "No space left" in message


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_temporary_file_outlives_the_command(command, tmp_path, sent, status):
    def holds_one(pid):
        links = [str(path.resolve()) for path in Path(f"/proc/{pid}/fd").iterdir()]
        return any(f"{tmp_path}/eckart-" in link and "deleted" in link for link in links)

    line = command.line("pca", "-", "--memory", "1M")
    with subprocess.Popen(line, stdin=subprocess.PIPE, env={"TMPDIR": tmp_path}) as process:
        process.stdin.write(b"1,2\n" * 2_000_000)
        process.stdin.flush()
        assert holds_one(process.pid)
        process.send_signal(sent)
        assert process.wait() == status
    assert not list(tmp_path.iterdir())


def test_heart_scale_reads_as_in_scikit_learn(command, data_file):
    path = data_file("files/heart_scale")
    x, y = load_svmlight_file(str(path))
    for memory in [[], ["--memory", "20K"]]:
        found = command.json("svd", path, "-k", 3, "-o", "out", "--force", *memory)
        expected = np.linalg.svd(x.toarray(), compute_uv=False)[:3]
        np.testing.assert_allclose(found["singular_values"], expected)
        np.testing.assert_array_equal(pd.read_csv("out/rows.csv")["label"], y)


def test_usage(command, frame):
    assert "such as 500M" in command.error("pca", "data.csv", "--memory", "lots", status=2)
    assert "is needed" in command.error("pca", "data.csv", "--memory", "100")
    assert "scales" in command("methods")
    assert {method["name"]: method["scales"] for method in command.json("methods")}["PCA"]
