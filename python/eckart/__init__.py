"""Fast unsupervised learning, with scikit-learn's interface."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

# Loaded now, so that threadpoolctl finds its OpenMP before any class is touched.
from eckart import _native
from eckart._scan import Scan as Scan
from eckart._scan import scan as scan
from eckart.generated import MODULES as _MODULES

__version__ = _native.version


def load(path: str | PathLike[str]) -> Any:
    """Return the fitted estimator that a model file holds.

    Raises ValueError, with the reason, if the file is cut short, altered or of a newer format.
    """
    model = _native.load(path)
    return _import_class(model.method_name)._from_model(model)


def _import_class(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'eckart' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(_MODULES[name]), name)
    return found


if TYPE_CHECKING:
    from eckart.generated.classes import *  # noqa: F403
else:
    # The classes import scikit-learn, which takes over a second, so each waits until it is used.
    __getattr__ = _import_class
    __all__ = ["Scan", "load", "scan", *_MODULES]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
