"""The Gaussian that probabilistic PCA (Tipping and Bishop, 1999) attaches to a fitted PCA."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite, gen_batches
from sklearn.utils.validation import check_is_fitted

from eckart._estimator import Transformer
from eckart._input import TableLike, as_table, as_weights

# Rows are centred in batches of this many entries, so that sparse X never becomes dense at once.
_BATCH_ENTRIES = 1 << 20


class PCAExtras(Transformer):
    components_: NDArray[Any]
    mean_: NDArray[Any]
    explained_variance_: NDArray[Any]
    noise_variance_: float

    def get_covariance(self) -> NDArray[Any]:
        """Return the model's covariance: each component's variance along it, and noise across."""
        return self._with_spectrum(self._variances(), self.noise_variance_)

    def get_precision(self) -> NDArray[Any]:
        """Return the inverse of the model's covariance. Raises LinAlgError if that is singular."""
        variances, noise = self._positive_spectrum()
        return self._with_spectrum(1 / variances, 1 / noise)

    def score_samples(self, X: TableLike) -> NDArray[Any]:
        """Return the log-likelihood of each row. Raises LinAlgError if the model is singular."""
        variances, noise = self._positive_spectrum()
        matrix = self._new_rows(X)
        axes = self.components_.astype(np.float64)
        n_samples, n_features = matrix.shape
        n_left_out = n_features - len(axes)
        constant = n_features * np.log(2 * np.pi)
        constant += np.log(variances, dtype=np.float64).sum() + n_left_out * np.log(noise)
        result = np.empty(n_samples, matrix.dtype)
        for batch in gen_batches(n_samples, max(1, _BATCH_ENTRIES // n_features)):
            rows = matrix[batch] if isinstance(matrix, np.ndarray) else matrix[batch].toarray()
            assert_all_finite(rows, input_name="X")
            centred = np.subtract(rows, self.mean_, dtype=np.float64)
            scores = centred @ axes.T
            distances = (scores**2 / variances).sum(axis=1)
            if n_left_out:
                distances += ((centred - scores @ axes) ** 2).sum(axis=1) / noise
            result[batch] = -(distances + constant) / 2
        return result

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the mean log-likelihood of the rows."""
        scores = self.score_samples(X).astype(np.float64)
        # C++ holds the rules for weights, and applies them to any table.
        as_table(scores[:, None], sample_weight)
        weights = None if sample_weight is None else as_weights(sample_weight, len(scores))
        return float(np.average(scores, weights=weights))

    def _variances(self) -> NDArray[Any]:
        check_is_fitted(self)
        return self.explained_variance_.clip(min=self.noise_variance_)

    def _positive_spectrum(self) -> tuple[NDArray[Any], float]:
        """Return the variances along the components and across them, all above zero."""
        variances = self._variances()
        n_components, n_features = self.components_.shape
        # With no direction left out, any value cancels; this one loses no digits in doing so.
        noise = self.noise_variance_ if n_components < n_features else float(variances.max())
        if noise <= 0 or (variances <= 0).any():
            raise np.linalg.LinAlgError(
                "the model's covariance is singular; keep fewer components than the rank of X"
            )
        return variances, noise

    def _with_spectrum(self, along: NDArray[Any], across: float) -> NDArray[Any]:
        matrix: NDArray[Any] = (self.components_.T * (along - across)) @ self.components_
        matrix[np.diag_indices_from(matrix)] += across
        return matrix
