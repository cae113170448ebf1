"""What all the generated classes share: fitting, applying, saving and pickling."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from operator import attrgetter, is_
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from eckart import _native
from eckart._input import TableLike, as_matrix, as_table, feature_names, is_dask, is_plain
from eckart._options import is_random_source, plain_value
from eckart._scan import Scan


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose work is done by one method of the registry.

    The fitted arrays are views of a C++ model, so edits in place reach it for free. That model is
    used for as long as each parameter and fitted attribute is the object that it was made with;
    after an assignment, every call makes a model from the attributes.
    """

    _method: ClassVar[_native.Method]
    _options: ClassVar[dict[str, _native.Option]]
    _shapes: ClassVar[dict[str, list[str]]]
    _read_state: ClassVar[Callable[[Any], tuple[Any, ...]]]
    # Of the warnings from a fit that converged.
    _warning_category: ClassVar[type[Warning]] = UserWarning

    # The C++ model, and the state that it was made with.
    _bound: tuple[_native.Model, tuple[Any, ...]]
    # The seed of the fit, which random_state does not give if it is None or a generator.
    _seed: int

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "_method" in vars(cls):
            cls._options = {option.name: option for option in cls._method.options}
            cls._shapes = cls._method.shapes
            parameters = [name for name, o in cls._options.items() if not o.is_fit_argument]
            cls._read_state = attrgetter(*parameters, *(f"{name}_" for name in cls._shapes))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as a safetensors file, which appears whole or not at all.

        `eckart.load`, the command and the C++ library all read it.
        """
        self._model().save(path, list(getattr(self, "feature_names_in_", [])))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self._method.needs_nonnegative
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # Results for each row that are on a cluster would not outlive it.
        state = super().__getstate__().items()
        return {
            name: value
            for name, value in state
            if name != "_bound" and not (name.endswith("_") and is_dask(value))
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Attributes that make no model are left for the call that needs one to complain of.
        with suppress(AttributeError, TypeError, ValueError):
            self._bind(self._model())

    @classmethod
    def _from_model(cls, model: _native.Model) -> Self:
        estimator = cls(**model.options())
        estimator._bind(model)
        if names := model.feature_names:
            estimator.feature_names_in_ = np.array(names, dtype=object)
        return estimator

    def _parameters(self) -> dict[str, Any]:
        """Return the parameters as the user gave them."""
        return {n: getattr(self, n) for n, o in self._options.items() if not o.is_fit_argument}

    def _plain(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: plain_value(self._options[name], value) for name, value in values.items()}

    def _fit(
        self, operation: str | None, X: TableLike, sample_weight: ArrayLike | None, **arguments: Any
    ) -> Any:
        """Fit, and return what the operation gives for X. A failure changes no attribute."""
        options = self._plain(self._parameters() | arguments)
        if is_dask(X):
            if not self._method.scales:
                raise ValueError(f"{self._method.name} needs X in memory; pass X.compute()")
            names = feature_names(on_dask().header(X, 0))
            self._method.check(options)
            fit, result, kept_rows = on_dask().fit(
                lambda table: self._run_fit(X, table, options), operation, X, sample_weight
            )
        else:
            matrix = as_matrix(X, self)
            names = feature_names(X)
            table = as_table(matrix, sample_weight)
            fit = self._run_fit(matrix, table, options)
            result = None if operation is None else fit.apply(operation, table)
            kept_rows = fit.kept_rows()
        self._keep(fit, options, names, kept_rows)
        return result

    def _partial_fit(self, X: TableLike, sample_weight: ArrayLike | None) -> None:
        if is_dask(X):
            raise ValueError("partial_fit takes a batch in memory; give a Dask collection to fit")
        so_far = self._model() if hasattr(self, "n_features_in_") else None
        matrix = self._new_rows(X) if so_far else as_matrix(X, self)
        names = getattr(self, "feature_names_in_", None) if so_far else feature_names(X)
        options = self._plain(self._parameters())
        table = as_table(matrix, sample_weight)
        self._keep(self._method.partial_fit(so_far, table, options), options, names, {})

    def _keep(
        self, fit: _native.Fit, options: dict[str, Any], names: Any, kept_rows: dict[str, Any]
    ) -> None:
        self._bind(fit.model)
        self._seed = options.get("random_state", 0)
        for name, rows in kept_rows.items():
            setattr(self, f"{name}_", rows)
        if names is not None:
            self.feature_names_in_ = names
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        category = self._warning_category if fit.converged else ConvergenceWarning
        for message in fit.warnings:
            warnings.warn(message, category, stacklevel=_levels_to_caller())

    def _run_fit(self, matrix: Any, table: _native.Table, options: dict[str, Any]) -> _native.Fit:
        return self._method.fit(table, options, _print_progress if options.get("verbose") else None)

    def _bind(self, model: _native.Model) -> None:
        for name, value in model.fields().items():
            setattr(self, f"{name}_", value)
        for name, size in model.dimensions():
            setattr(self, "n_features_in_" if name == "n_features" else f"{name}_", size)
        self._bound = model, type(self)._read_state(self)

    def _model(self) -> _native.Model:
        """Return the C++ model of the present parameters and attributes."""
        bound = vars(self).get("_bound")
        if bound is not None and all(map(is_, bound[1], type(self)._read_state(self))):
            model: _native.Model = bound[0]
            return model
        check_is_fitted(self)
        parameters = self._parameters()
        if is_random_source(parameters.get("random_state", 0)):
            parameters["random_state"] = getattr(self, "_seed", 0)
        fields = {name: np.asarray(getattr(self, f"{name}_"), order="C") for name in self._shapes}
        # Matrices have the model's precision; a running mean is float64 in any.
        reals = [array for array in fields.values() if array.ndim == 2 and array.dtype.kind == "f"]
        is_float32 = bool(reals) and reals[0].dtype == np.float32
        return self._method.model(is_float32, self._plain(parameters), fields)

    def _new_rows(self, X: Any) -> Any:
        """Return X as a matrix, having checked its columns against the fitted ones."""
        is_nameless = is_plain(X) and not hasattr(self, "feature_names_in_")
        if is_nameless and X.shape[1] == getattr(self, "n_features_in_", None):
            return X
        if isinstance(X, Scan):
            X._check_names(self)
            return X
        if is_dask(X):
            header = on_dask().header(X, self.n_features_in_)
            validate_data(self, header, reset=False, skip_check_array=True)
            return X
        if not hasattr(X, "columns"):
            # So that a wrong number of dimensions is reported as such.
            X = as_matrix(X, self)
        validate_data(self, X, reset=False, skip_check_array=True)
        return as_matrix(X, self)

    def _apply(self, operation: str, X: TableLike, sample_weight: ArrayLike | None = None) -> Any:
        if is_dask(X):
            return on_dask().apply(
                self._model(), operation, self._new_rows(X), self.n_features_in_, sample_weight
            )
        return self._model().apply(operation, as_table(self._new_rows(X), sample_weight))

    def _apply_to_scores(self, operation: str, scores: TableLike) -> Any:
        if is_dask(scores):
            return on_dask().apply(self._model(), operation, scores, self._n_features_out)
        return self._model().apply(operation, as_table(as_matrix(scores, self)))

    def _evaluate(self, operation: str, X: TableLike, sample_weight: ArrayLike | None) -> Any:
        def run(table: _native.Table) -> Any:
            return self._method.evaluate(operation, table, self._plain(self._parameters()))

        if is_dask(X):
            return on_dask().evaluate(run, X, sample_weight)
        return run(as_table(as_matrix(X, self), sample_weight))


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """An estimator that gives a column for each component or cluster."""

    @property
    def _n_features_out(self) -> int:
        size = self._method.size_option
        name = next(name for name, shape in self._shapes.items() if shape[:1] == [size])
        return len(getattr(self, f"{name}_"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def on_dask() -> Any:
    """Return the calls for Dask collections, which are imported when the first one comes."""
    return import_module("eckart._dask.calls")


def _print_progress(stage: str, step: int, loss: float) -> None:
    print(f"{stage}: step {step}, loss {loss:.9g}")


def _levels_to_caller() -> int:
    """Return the stacklevel of the first frame outside this package and scikit-learn."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("eckart.", "sklearn.")):
        level, frame = level + 1, frame.f_back
    return level
