"""The likelihood of rows under a fitted PCA."""

from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, gen_batches
from sklearn.utils.validation import check_is_fitted

from eckart._estimator import on_dask
from eckart._extras.principal_gaussian import PrincipalGaussian
from eckart._input import TableLike, as_table, as_weights, is_dask
from eckart._scan import Scan

# Rows are centred in batches of this many entries, so that sparse X never becomes dense at once.
_BATCH_ENTRIES = 1 << 20


class PCAExtras(PrincipalGaussian):
    def score_samples(self, X: TableLike) -> NDArray[Any]:
        """Return the log-likelihood of each row.

        A singular model has a density only on its subspace, and rows outside that score -inf.
        """
        check_is_fitted(self)
        if isinstance(X, Scan):
            return self._score_scan(X, None)[0]
        matrix = self._new_rows(X)
        if not is_dask(X):
            return self._log_likelihoods(matrix, 0)
        lazy: NDArray[Any] = on_dask().map_rows(deepcopy(self)._log_likelihoods, X, len(self.mean_))
        return lazy

    def _log_likelihoods(self, matrix: Any, _first_row: int) -> NDArray[Any]:
        axes, variances, noise = self._spectrum()
        n_samples, n_features = matrix.shape
        constant = np.log(2 * np.pi * variances.astype(np.float64)).sum()
        if noise:
            constant += (n_features - len(axes)) * np.log(2 * np.pi * noise)
        eps = float(max(np.finfo(axes.dtype).eps, np.finfo(matrix.dtype).eps))
        # The squared distance from the subspace that rounding of the axes and the mean explains.
        rounding = eps * float(variances.sum()) + float(np.linalg.norm(16 * eps * self.mean_)) ** 2

        result = np.empty(n_samples, matrix.dtype)
        for batch in gen_batches(n_samples, max(1, _BATCH_ENTRIES // n_features)):
            rows = matrix[batch] if isinstance(matrix, np.ndarray) else matrix[batch].toarray()
            assert_all_finite(rows, input_name="X")
            centred = np.subtract(rows, self.mean_, dtype=np.float64)
            scores = centred @ axes.T
            distances = (scores**2 / variances).sum(axis=1)
            if len(axes) < n_features:
                outside = ((centred - scores @ axes) ** 2).sum(axis=1)
                distances += outside / noise if noise else np.where(outside > rounding, np.inf, 0)
            result[batch] = -(distances + constant) / 2
        return result

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean log-likelihood of the rows."""
        if isinstance(X, Scan):
            return self._score_scan(X, sample_weight)[1]
        scores = self.score_samples(X).astype(np.float64)
        if is_dask(X):
            return float(on_dask().mean(scores, sample_weight))
        # C++ holds the rules for weights, and applies them to any table.
        as_table(scores[:, None], sample_weight)
        weights = as_weights(1 if sample_weight is None else sample_weight, len(scores))
        return float(np.average(scores[weights > 0], weights=weights[weights > 0]))

    def _score_scan(self, X: Scan, sample_weight: ArrayLike | None) -> tuple[NDArray[Any], float]:
        check_is_fitted(self)
        if X.shape[1] != len(self.mean_):
            raise ValueError(f"X has {X.shape[1]} features, but PCA is expecting {len(self.mean_)}")
        table = as_table(self._new_rows(X), sample_weight)
        return X._map(lambda rows: self._log_likelihoods(rows, 0), table)
