"""Every class is a scikit-learn estimator."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils._param_validation import InvalidParameterError

import eckart
from support import NAMES, assert_same_fit, fitted_attributes, make, make_with_any_of, parts

every_class = pytest.mark.parametrize("name", NAMES)

WEIGHTS_AS_REPEATS = [
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
]
INAPPLICABLE = {
    "KMeans": dict.fromkeys(
        WEIGHTS_AS_REPEATS, "the check shuffles the rows, which changes the random start"
    ),
    "NMF": dict.fromkeys(
        WEIGHTS_AS_REPEATS, "by default there are more parts than rows, so no answer is unique"
    ),
    **{
        name: dict.fromkeys(
            WEIGHTS_AS_REPEATS, "by default there is a component for each row, and repeats add rows"
        )
        for name in ("PCA", "IncrementalPCA")
    },
}


@pytest.mark.filterwarnings("ignore")
@estimator_checks.parametrize_with_checks(
    [getattr(eckart, name)() for name in NAMES],
    expected_failed_checks=lambda estimator: INAPPLICABLE.get(type(estimator).__name__, {}),
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("check", WEIGHTS_AS_REPEATS)
@pytest.mark.parametrize(("name", "size"), [("PCA", 4), ("IncrementalPCA", 4), ("NMF", 1)])
def test_weights_act_as_repeats_where_the_answer_is_unique(name, size, check):
    getattr(estimator_checks, check)(name, make(name, size))


@every_class
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
def test_checks_that_scikit_learn_applies_only_to_its_own_classes(name, check):
    getattr(estimator_checks, check)(name, make(name, 2))


@every_class
def test_docstring_describes_every_parameter_and_attribute(name):
    model = make(name).fit(pd.DataFrame(parts()).add_prefix("x"))
    for word in [*model.get_params(), *fitted_attributes(model)]:
        assert f"\n{word} : " in inspect.getdoc(type(model))


@every_class
def test_every_parameter_is_checked_at_fit(name):
    for parameter in make(name).get_params():
        for value in ("nonsense", object(), np.nan, np.inf, 1j):
            with pytest.raises(InvalidParameterError, match=f"^{parameter} is .*; use "):
                make(name).set_params(**{parameter: value}).fit(parts())


@every_class
def test_numpy_scalars_are_parameters(name):
    expected = make_with_any_of(name, 3, tol=0.25, random_state=4).fit(parts())
    actual = make_with_any_of(name, np.int8(3), tol=np.float32(0.25), random_state=np.uint64(4))
    assert_same_fit(actual.fit(parts()), expected)


@pytest.mark.parametrize("name", [n for n in NAMES if "random_state" in make(n).get_params()])
@pytest.mark.parametrize("source", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_the_fit_and_moves_on(name, source):
    used = source(3)
    first = make(name, random_state=used).fit(parts())
    assert_same_fit(make(name, random_state=source(3)).fit(parts()), first)
    assert used.random() != source(3).random()


def test_no_seed_follows_numpys_global_one():
    X = np.random.default_rng(0).normal(size=(200, 2))

    def centres(global_seed):
        np.random.seed(global_seed)
        return eckart.KMeans(30, random_state=None).fit(X).cluster_centers_

    assert_array_equal(centres(1), centres(1))
    assert not np.array_equal(centres(1), centres(2))


@every_class
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_duplicate_is_equal_and_separate(name, duplicate):
    model = make_with_any_of(name, random_state=None).fit(parts())
    twin = duplicate(model)
    assert_same_fit(twin, model)
    assert twin._model() is twin._model()
    expected = model.transform(parts())
    assert_array_equal(twin.transform(parts()), expected)
    leading_array(twin)[:] = 1
    assert_array_equal(model.transform(parts()), expected)


def leading_name(model):
    return "cluster_centers_" if hasattr(model, "cluster_centers_") else "components_"


def leading_array(model):
    return getattr(model, leading_name(model))


@every_class
def test_edits_to_attributes_take_effect(name):
    X = parts()
    edited, assigned = make(name).fit(X), make(name).fit(X)
    expected = edited.transform(X)[:, ::-1]
    leading_array(edited)[:] = leading_array(edited)[::-1].copy()
    setattr(assigned, leading_name(assigned), leading_array(assigned)[::-1])
    for model in (edited, assigned, pickle.loads(pickle.dumps(assigned))):
        assert_allclose(model.transform(X), expected, atol=1e-3)


@every_class
def test_attributes_that_make_no_model_are_refused(name):
    model = make(name).fit(parts())
    good = leading_array(model)
    for bad, message in [(good[0], "shape"), (good * np.nan, "NaN"), (good[:, :5], "5")]:
        setattr(model, leading_name(model), bad)
        with pytest.raises(ValueError, match=message):
            model.transform(parts())


def test_a_parameter_set_after_the_fit_governs_transform():
    model = eckart.PCA(2).fit(parts()).set_params(whiten=True)
    assert_allclose(model.transform(parts()).std(axis=0, ddof=1), 1)


@every_class
def test_a_failed_fit_changes_nothing(name):
    bad = pd.DataFrame(np.full((9, 4), np.nan)).add_prefix("x")
    model = make(name)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad)
    with pytest.raises(NotFittedError):
        model.transform(parts())
    model.fit(parts())
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad)
    assert_same_fit(model, make(name).fit(parts()))


@every_class
def test_grid_search_over_a_pipeline(name):
    X, y = parts(), np.arange(90) % 3
    key = f"{name.lower()}__{make(name)._method.size_option}"
    pipeline = make_pipeline(clone(make(name)), LogisticRegression(max_iter=1000))
    search = GridSearchCV(pipeline, {key: [2, 3]}, cv=3, error_score="raise").fit(X, y)
    assert search.best_score_ == 1


@every_class
def test_weights_are_routed_through_a_pipeline(name):
    X, weights = parts(), np.arange(90) % 4
    with sklearn.config_context(enable_metadata_routing=True):
        step = make(name).set_fit_request(sample_weight=True)
        make_pipeline(step, "passthrough").fit(X, sample_weight=weights)
    assert_same_fit(step, make(name).fit(X, sample_weight=weights))


@every_class
@pytest.mark.parametrize(("library", "frame"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_output_is_a_frame_on_request(name, library, frame):
    scores = make(name).set_output(transform=library).fit_transform(parts())
    assert isinstance(scores, frame)
    assert list(scores.columns) == [f"{name.lower()}{i}" for i in range(3)]
