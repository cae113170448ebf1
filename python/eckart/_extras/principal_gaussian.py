"""The Gaussian that probabilistic PCA (Tipping and Bishop, 1999) attaches to a fitted PCA."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from eckart._estimator import Transformer


class PrincipalGaussian(Transformer):
    components_: NDArray[Any]
    mean_: NDArray[Any]
    explained_variance_: NDArray[Any]
    noise_variance_: float

    def get_covariance(self) -> NDArray[Any]:
        """Return the model's covariance: each component's variance along it, and noise across."""
        return _symmetric_matrix(*self._spectrum())

    def get_precision(self) -> NDArray[Any]:
        """Return the inverse of the model's covariance, or its pseudo-inverse if it is singular."""
        axes, variances, noise = self._spectrum()
        return _symmetric_matrix(axes, 1 / variances, noise and 1 / noise)

    def _spectrum(self) -> tuple[NDArray[Any], NDArray[Any], float]:
        """Return the axes that have variance, those variances, and the variance across them."""
        check_is_fitted(self)
        variances = self.explained_variance_.clip(min=self.noise_variance_)
        return self.components_[variances > 0], variances[variances > 0], self.noise_variance_


def _symmetric_matrix(axes: NDArray[Any], along: NDArray[Any], across: float) -> NDArray[Any]:
    """Return the matrix with these eigenvalues along orthonormal axes, and one across them."""
    matrix: NDArray[Any] = (axes.T * (along - across)) @ axes
    matrix[np.diag_indices_from(matrix)] += across
    return matrix
