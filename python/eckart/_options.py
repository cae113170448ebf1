"""Turns an estimator's parameters into the plain values that C++ checks."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import InvalidParameterError

from eckart import _native


def is_random_source(value: object) -> bool:
    """Tell whether a random_state is something to draw a seed from, rather than a seed."""
    generators = (np.random.RandomState, np.random.Generator)
    return value is None or value is np.random or isinstance(value, generators)


def draw_seed(source: Any) -> int:
    if not isinstance(source, np.random.Generator):
        source = check_random_state(source)
    return int.from_bytes(source.bytes(4), "little")


def plain_value(option: _native.Option, value: Any) -> Any:
    if option.is_seed and is_random_source(value):
        return draw_seed(value)
    if isinstance(value, np.generic):
        return value.item()
    if not option.takes_matrix or value is None or isinstance(value, str):
        return value
    matrix = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if matrix.ndim == 0:
        return value
    if matrix.ndim != 2 or matrix.dtype.kind not in "biufO":
        raise InvalidParameterError(
            f"{option.name} is {matrix.dtype} of shape {matrix.shape}; use a 2-D array of numbers"
        )
    return np.require(matrix, np.float64, ["C", "A"])
