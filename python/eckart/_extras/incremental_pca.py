"""IncrementalPCA has PCA's covariance and precision."""

from eckart._extras.principal_gaussian import PrincipalGaussian as IncrementalPCAExtras

__all__ = ["IncrementalPCAExtras"]
