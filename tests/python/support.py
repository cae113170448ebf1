"""Data and comparisons that the tests of the estimators share."""

from pathlib import Path

import numpy as np

import eckart
from eckart.generated import MODULES

ROOT = Path(__file__).resolve().parents[2]
NAMES = sorted(MODULES)


def make(name, size=3, **parameters):
    """Return any method's estimator with `size` components or clusters."""
    kind = getattr(eckart, name)
    return kind(**{kind._method.size_option: size} | parameters)


def make_with_any_of(name, size=3, **parameters):
    """Return the estimator with those of the parameters that it has."""
    known = make(name).get_params()
    return make(name, size, **{key: value for key, value in parameters.items() if key in known})


def parts(rows=90, columns=12, dtype=np.float64, seed=0):
    """Return non-negative rows of three kinds, about a third of whose entries are not zero."""
    rng = np.random.default_rng(seed)
    kinds = np.arange(rows)[:, None] % 3
    used = kinds == np.arange(columns) % 3
    return (used * (1 + kinds) * rng.uniform(4, 5, (rows, columns))).astype(dtype)


def clouds(centres, size, spread):
    """Return `size` Gaussian points about each centre, and the centre of each."""
    centres = np.asarray(centres, dtype=np.float64)
    groups = np.arange(len(centres)).repeat(size)
    return np.random.default_rng(7).normal(centres[groups], spread), groups


def fitted_attributes(estimator):
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}


def assert_same_fit(actual, expected):
    np.testing.assert_equal(fitted_attributes(actual), fitted_attributes(expected))


def assert_same_groups(labels, groups):
    """Assert that the labels are the groups under other names."""
    pairs = np.unique(np.column_stack([labels, groups]), axis=0)
    assert len(pairs) == len(np.unique(labels)) == len(np.unique(groups))


def misfit(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)
