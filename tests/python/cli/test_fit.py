"""What each method's command prints and writes, and that it agrees with Python and C++."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import eckart
from support import NAMES, make_with_any_of


def read(path):
    return pd.read_csv(path, index_col=0)


def row_results(model, X):
    return model.predict(X)[:, None] if hasattr(model, "labels_") else model.transform(X)


@pytest.fixture(params=NAMES)
def method(request, command):
    return next(m for m in command.json("methods") if m["name"] == request.param)


def test_outputs_are_those_of_the_python_class(command, method, frame):
    summary = command.json(method["command"], "data.csv", "-k", 3, "--seed", 5, "-o", "out")
    model = make_with_any_of(method["name"], random_state=5).fit(frame)
    assert (summary["method"], summary["n_samples"]) == (method["name"], 60)
    assert summary["feature_names"] == list(frame)
    for name, value in summary.items():
        if hasattr(model, name + "_"):
            assert_allclose(value, getattr(model, name + "_"), rtol=1e-12, err_msg=name)

    rows, components = read("out/rows.csv"), read("out/components.csv")
    assert rows.index.equals(frame.index)
    assert rows.index.name == "sample"
    assert_array_equal(rows, row_results(model, frame))
    assert list(components) == list(frame)
    is_clusterer = hasattr(model, "labels_")
    assert_array_equal(components, model.cluster_centers_ if is_clusterer else model.components_)
    assert list(rows) == (["cluster"] if is_clusterer else list(model.get_feature_names_out()))


def test_apply_repeats_the_rows_of_the_fit(command, method, frame):
    command(method["command"], "data.csv", "-k", 3, "-o", "out")
    assert command("apply", "out/model.safetensors", "data.csv") == Path("out/rows.csv").read_text()
    command("apply", "out/model.safetensors", "data.csv", "-o", "again")
    assert Path("again/rows.csv").read_text() == Path("out/rows.csv").read_text()
    applied = command.json("apply", "out/model.safetensors", "data.csv")
    assert applied["ids"] == list(frame.index)
    assert_array_equal(applied["rows"], read("out/rows.csv"))


def test_threads_change_no_byte(command, method, frame):
    for threads in (1, 3):
        command(method["command"], "data.csv", "-k", 3, "--threads", threads, "-o", threads)
    for file in Path("1").iterdir():
        assert file.read_bytes() == Path("3", file.name).read_bytes()


def test_help_shows_every_option(command, method):
    text = command(method["command"], "--help")
    assert [o["flag"] for o in method["options"] if o["flag"] not in text] == []


def test_weights_from_a_column_or_a_file(command, method, frame):
    weights = np.arange(len(frame)) % 4 + 0.5
    frame.assign(w=weights).to_csv("weighted.csv")
    np.save("weights.npy", weights)
    command(method["command"], "weighted.csv", "-k", 2, "--weights", "w", "-o", "column")
    command(method["command"], "data.csv", "-k", 2, "--weights", "weights.npy", "-o", "file")
    model = make_with_any_of(method["name"], 2, random_state=0).fit(frame, sample_weight=weights)
    for folder in ("column", "file"):
        assert_allclose(read(f"{folder}/rows.csv"), row_results(model, frame), atol=1e-9)


def test_the_three_interfaces_read_each_others_models(command, cpp_example, frame):
    X = frame.to_numpy()
    np.save("data.npy", X)
    model = eckart.KMeans(4, random_state=0).fit(X)
    model.save("python.safetensors")
    cpp_example("save_clusters", "data.npy", 4, "cpp.safetensors")
    command("kmeans", "data.npy", "-k", 4, "-o", "out")
    for path in ("python.safetensors", "cpp.safetensors", "out/model.safetensors"):
        assert_array_equal(eckart.load(path).cluster_centers_, model.cluster_centers_)
        assert_array_equal(command.table("apply", path, "data.npy")["cluster"], model.labels_)
        printed = cpp_example("label_rows", path, "data.npy")
        assert_array_equal(np.array(printed.split(), int), model.labels_)


def test_apply_matches_columns_by_name(command, frame):
    model = eckart.PCA(2).fit(frame)
    model.save("model.safetensors")
    frame[list("fedcba")].assign(note="text").to_csv("shuffled.csv")
    assert_array_equal(
        command.table("apply", "model.safetensors", "shuffled.csv"), model.transform(frame)
    )
    assert b'not used: "note"' in command.run("apply", "model.safetensors", "shuffled.csv").stderr

    frame.drop(columns=["b", "e"]).to_csv("short.csv")
    assert 'missing: "b", "e"' in command.error("apply", "model.safetensors", "short.csv")
    np.save("short.npy", np.ones((3, 2)))
    assert "fitted on 6" in command.error("apply", "model.safetensors", "short.npy")


def test_flags_of_every_kind_reach_the_model(command, frame):
    options = command.json("pca", "data.csv", "-k", 0.9, "--whiten", "--svd-solver=full")["options"]
    assert (options["n_components"], options["whiten"], options["svd_solver"]) == (
        0.9,
        True,
        "full",
    )
    assert command.json("kmeans", "data.csv", "--no-repair")["options"]["repair"] is False
    assert command.json("truncated-svd", "data.csv")["method"] == "TruncatedSVD"

    first = command.json("kmeans", "data.csv", "-k", 3, "-o", "out")
    again = command.json("kmeans", "data.csv", "-k", 3, "--init", "out/components.csv")
    assert again["inertia"] == pytest.approx(first["inertia"])


def test_summaries_say_what_was_read_and_found(command):
    pets = pd.DataFrame([[9, 0, 1]] * 6 + [[0, 3, 1]] * 2, columns=["cat", "dog", "fish"])
    pets.to_csv("pets.csv")
    pca = command("pca", "pets.csv", "-k", 1)
    assert "8 rows and 3 columns" in pca
    assert "100.0%  cat +0.95, dog -0.32" in pca
    assert "6  75.0%  cat 9 (+2.25)" in command("kmeans", "pets.csv", "-k", 2)
    assert "88.2%  cat, fish" in command("nmf", "pets.csv", "-k", 2)


def test_a_fit_that_stops_at_its_limit_warns(command, frame):
    done = command.run("nmf", "data.csv", "-k", 4, "--max-iter", 2)
    assert b"warning" in done.stderr
    assert b"not converged" in done.stdout


def test_inspect_describes_data_and_models(command, frame):
    assert 'row ids in "sample"' in command("inspect", "data.csv")
    assert command.json("inspect", "data.csv")["feature_names"] == list(frame)
    fitted = command.json("pca", "data.csv", "-k", 2, "-o", "out")
    Path("out/model.safetensors").rename("saved")
    assert "PCA with 2 components" in command("inspect", "saved")
    assert command.json("inspect", "saved").items() <= fitted.items()
