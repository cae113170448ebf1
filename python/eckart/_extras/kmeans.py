"""Starts that a Python function chooses."""

from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import InvalidParameterError

from eckart import _native
from eckart._estimator import Transformer

# What n_init="auto" means for a callable in scikit-learn.
_AUTOMATIC_STARTS = 10


class KMeansExtras(Transformer):
    # scikit-learn's category for too few distinct rows.
    _warning_category = ConvergenceWarning

    init: Any

    def _parameters(self) -> dict[str, Any]:
        parameters = super()._parameters()
        if callable(self.init):
            del parameters["init"]
        return parameters

    def _run_fit(self, matrix: Any, table: _native.Table, options: dict[str, Any]) -> _native.Fit:
        run = super()._run_fit
        if not callable(self.init):
            return run(matrix, table, options)
        self._method.check(options)
        starts = options["n_init"] if isinstance(options["n_init"], int) else _AUTOMATIC_STARTS
        random_state = np.random.RandomState(options["random_state"] % 2**32)

        def run_once() -> _native.Fit:
            centres = self.init(matrix, options["n_clusters"], random_state=random_state)
            if centres is None or isinstance(centres, str):
                raise InvalidParameterError(f"init returned {centres!r}; return the centres")
            return run(matrix, table, options | self._plain({"init": centres, "n_init": 1}))

        fits = (run_once() for _ in range(starts))
        return min(fits, key=lambda fit: fit.model.fields()["inertia"])
