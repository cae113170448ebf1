"""Bad input, bad usage and interruptions: a clear message, the right status, and no damage."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ENDLESS_FIT = ["nmf", "big.npy", "-k", 20, "--tol", 0, "--max-iter", 10**9]


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command"),
        (["cluster", "data.csv"], '"cluster" is not a command'),
        (["pca"], "FILE is required"),
        (["pca", "data.csv", "--colour"], "--colour"),
        (["kmeans", "data.csv", "-k", "0"], "(-k) is 0"),
        (["kmeans", "data.csv", "-k", "many"], '(-k) is "many"'),
        (["nmf", "data.csv", "--l1-ratio", "2"], "--l1-ratio"),
        (["pca", "data.csv", "--threads", "0"], "--threads"),
        (["pca", "data.csv", "--weights", "nowhere"], "--weights"),
        (["pca", "data.csv", "--encoding", "runes"], "runes"),
        (["pca", "data.csv", "-o", "data.csv/out"], "not a folder"),
    ],
)
def test_bad_usage(command, frame, arguments, cause):
    assert cause in command.error(*arguments, status=2)


@pytest.mark.parametrize(
    ("method", "value", "cause"),
    [
        ("pca", np.inf, "infinity"),
        ("svd", -np.inf, "infinity"),
        ("kmeans", np.inf, "infinity"),
        ("nmf", -1, "egative"),
    ],
)
def test_a_bad_entry_is_placed_in_the_file(command, frame, method, value, cause):
    command(method, "data.csv", "-k", 2, "-o", "out")
    frame.loc["row40", "c"] = value
    Path("bad.csv").write_text("\n" + frame.to_csv())
    np.save("bad.npy", frame.to_numpy())
    before = snapshot()
    for start in ([method, "-k", 2], ["apply", "out/model.safetensors"]):
        message = command.error(*start, "bad.csv", "-o", "out", "--force")
        assert 'bad.csv: line 43, column 4 ("c")' in message
        assert cause in message
    assert "row 41, column 3" in command.error(method, "bad.npy", "-k", 2, "-o", "new/folder")
    assert snapshot() == before


def test_other_bad_data(command, frame):
    assert "(-k) is 7" in command.error("pca", "data.csv", "-k", 7)
    assert "(-k) is 61" in command.error("kmeans", "data.csv", "-k", 61)
    assert "cannot read absent.csv" in command.error("pca", "absent.csv")
    assert "data.csv" in command.error("apply", "data.csv", "data.csv")
    frame.assign(w=-1).to_csv("w.csv")
    assert 'line 2, column 8 ("w"): the weight' in command.error("pca", "w.csv", "--weights", "w")


def test_earlier_results_are_refused_before_anything_is_read(command, frame):
    command("pca", "data.csv", "-k", 2, "-o", "out")
    assert "--force" in command.error("pca", "absent.csv", "-o", "out", status=2)
    command("kmeans", "data.csv", "-k", 2, "-o", "out", "--force")
    assert command.json("inspect", "out/model.safetensors")["method"] == "KMeans"


@pytest.mark.parametrize("folder", ["out", "new/folder"])
def test_a_failed_write_leaves_everything_as_it_was(command, folder):
    # The scores fit within the limit, and the components that are written after them do not.
    np.save("wide.npy", np.random.default_rng(0).random((4, 2000)))
    command("pca", "wide.npy", "-k", 1, "-o", "out")
    before = snapshot()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    message = command.error("pca", "wide.npy", "-o", folder, "--force", preexec_fn=limit_files)
    assert "cannot write" in message
    assert snapshot() == before


def test_a_full_standard_output_is_an_error(command, frame):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command.line("pca", "data.csv"), stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"standard output" in done.stderr


def test_progress_shows_on_a_terminal_and_ctrl_c_ends_the_fit(command):
    np.save("big.npy", np.random.default_rng(0).random((3000, 200)))
    before = snapshot()
    screen, terminal = pty.openpty()
    process = subprocess.Popen(command.line(*ENDLESS_FIT, "-o", "out"), stderr=terminal)
    os.close(terminal)
    try:
        assert b"step" in os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    finally:
        process.kill()
        os.close(screen)
    assert snapshot() == before


def test_nothing_but_warnings_goes_to_a_pipe(command):
    np.save("big.npy", np.random.default_rng(0).random((3000, 200)))
    lines = command.run(*ENDLESS_FIT[:-1], 500).stderr.splitlines()
    assert [line for line in lines if not line.startswith(b"eckart: warning")] == []


def test_ctrl_c_while_writing_leaves_no_file(command):
    np.save("tall.npy", np.random.default_rng(0).random((1_000_000, 16), np.float32))
    process = subprocess.Popen(command.line("pca", "tall.npy", "--threads", 1, "-o", "out"))
    while process.poll() is None and not list(Path().glob("out/.*")):
        time.sleep(0.001)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130
    assert not Path("out").exists()


def test_text_stays_text(command):
    names = ["=1+1", "\x1b[2Jb", "@c"]
    ids = ["+cmd|x", "-5", "\x1b]0;title\x07", "a;=2"]
    table = pd.DataFrame(np.random.default_rng(0).random((4, 3)), index=ids, columns=names)
    table.to_csv("odd.csv")
    shown = command("pca", "odd.csv", "-o", "out") + command("inspect", "out/model.safetensors")
    shown += command("inspect", "odd.csv") + command("pca", "odd.csv", "--json")
    shown += command.error("pca", "odd.csv", "--id", "\x1b[2J")
    assert "\x1b" not in shown
    assert list(pd.read_csv("out/components.csv"))[1:] == ["'=1+1", names[1], "'@c"]
    assert list(pd.read_csv("out/rows.csv")["id"]) == ["'+cmd|x", *ids[1:]]
    assert '"a;=2"' in Path("out/rows.csv").read_text()
