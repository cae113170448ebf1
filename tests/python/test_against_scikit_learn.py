"""The classes that replace scikit-learn's have all that those have, and agree with them."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import cluster, datasets, decomposition
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import InvalidParameterError

import eckart
from support import assert_same_fit, fitted_attributes, make, misfit, parts

THEIRS = {
    "KMeans": cluster.KMeans,
    "NMF": decomposition.NMF,
    "PCA": decomposition.PCA,
    "TruncatedSVD": decomposition.TruncatedSVD,
}
DIGITS = datasets.load_digits().data[:600]
WINE = stats.zscore(datasets.load_wine().data)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
dense_and_sparse = pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])


def fit_both(name, X, parameters, **arguments):
    kinds = (getattr(eckart, name), THEIRS[name])
    # scikit-learn writes to a custom start.
    return [k(**parameters).fit(X, **{n: a.copy() for n, a in arguments.items()}) for k in kinds]


def assert_attributes_agree(ours, theirs, tolerance, but=()):
    for name, expected in fitted_attributes(theirs).items():
        if name not in but:
            actual = getattr(ours, name)
            assert np.shape(actual) == np.shape(expected), name
            assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("name", THEIRS)
def test_every_parameter_method_and_attribute_is_there(name):
    ours, theirs = fit_both(name, parts(), {})
    public = {word for word in dir(theirs) if not word.startswith("_")}
    assert public <= set(dir(ours))
    for word in ["__init__", *public]:
        if inspect.ismethod(getattr(theirs, word)):
            wanted, offered = (
                [
                    (p.name, position if p.kind == p.POSITIONAL_OR_KEYWORD else None)
                    for position, p in enumerate(inspect.signature(f).parameters.values())
                    if p.kind != p.VAR_KEYWORD
                ]
                for f in (getattr(theirs, word), getattr(ours, word))
            )
            assert set(wanted) <= set(offered), word


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_their_defaults_are_accepted_and_arrays_have_their_types(name, dtype):
    ours, theirs = fit_both(name, parts(dtype=dtype), THEIRS[name]().get_params())
    for word, expected in fitted_attributes(theirs).items():
        if isinstance(expected, np.ndarray):
            actual = getattr(ours, word)
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), word


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("n_components", [None, 1, 5, 0.8, "mle"])
@pytest.mark.parametrize("solver", ["auto", "full", "covariance_eigh"])
def test_pca(solver, n_components, whiten):
    parameters = {"n_components": n_components, "svd_solver": solver, "whiten": whiten}
    ours, theirs = fit_both("PCA", WINE + 3, parameters)
    assert_attributes_agree(ours, theirs, 1e-8)
    scores = theirs.transform(WINE)
    assert_allclose(ours.transform(WINE), scores, atol=1e-8)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-8)


@dense_and_sparse
@pytest.mark.parametrize("solver", ["arpack", "randomized"])
@pytest.mark.parametrize("X", [DIGITS, DIGITS[:40]], ids=["tall", "wide"])
def test_iterative_pca(X, solver, container):
    ours = eckart.PCA(6, svd_solver=solver).fit(container(X))
    assert_attributes_agree(ours, decomposition.PCA(6, svd_solver="full").fit(X), 1e-6)


@pytest.mark.parametrize("n_components", [0, 4, 13])
@pytest.mark.parametrize("whiten", [False, True])
def test_pca_as_a_gaussian_whatever_the_whitening(n_components, whiten):
    ours = eckart.PCA(n_components, whiten=whiten).fit(WINE)
    theirs = decomposition.PCA(n_components).fit(WINE)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-9)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-9)
    expected = theirs.score_samples(WINE)
    assert_allclose(ours.score_samples(WINE), expected)
    assert_allclose(ours.score(sparse.csr_array(WINE)), theirs.score(WINE))
    assert_allclose(ours.score(WINE, sample_weight=np.arange(178) < 9), expected[:9].mean())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_singular_pca_has_a_density_on_its_subspace(dtype):
    few = WINE[:5] + 10
    model = eckart.PCA().fit(few.astype(dtype))
    covariance = np.cov(few, rowvar=False)
    gaussian = stats.multivariate_normal(few.mean(axis=0), covariance, allow_singular=True)
    assert_allclose(model.score_samples(few.astype(dtype)), gaussian.logpdf(few), rtol=1e-4)
    assert_allclose(model.get_precision(), np.linalg.pinv(covariance, 1e-9), atol=1e-4)
    assert model.score(WINE) == -np.inf


@dense_and_sparse
@pytest.mark.parametrize("algorithm", ["auto", "arpack", "randomized"])
def test_truncated_svd(algorithm, container):
    X = container(DIGITS)
    ours = eckart.TruncatedSVD(7, algorithm=algorithm).fit(X)
    theirs = decomposition.TruncatedSVD(7, algorithm="arpack").fit(X)
    assert_attributes_agree(ours, theirs, 1e-6)
    scores = theirs.transform(X)
    assert misfit(ours.transform(X), scores) < 1e-6
    assert misfit(ours.inverse_transform(scores), theirs.inverse_transform(scores)) < 1e-6


@dense_and_sparse
@pytest.mark.parametrize("algorithm", ["lloyd", "elkan"])
@pytest.mark.parametrize(("max_iter", "tol"), [(1, 0), (3, 0), (300, 0), (300, 0.1)])
def test_kmeans_from_one_start(max_iter, tol, algorithm, container):
    X, weights = container(WINE), np.random.default_rng(0).uniform(0.5, 2, 178)
    parameters = {"n_clusters": 6, "init": WINE[:6], "algorithm": algorithm}
    parameters |= {"max_iter": max_iter, "tol": tol}
    ours, theirs = fit_both("KMeans", X, parameters, sample_weight=weights)
    assert_attributes_agree(ours, theirs, 1e-9)
    new = container(WINE[::-1] * 0.7)
    assert_array_equal(ours.predict(new), theirs.predict(new), strict=True)
    assert_allclose(ours.transform(new), theirs.transform(new))
    assert_allclose(ours.score(new, None, weights), theirs.score(new, None, weights))


def test_default_kmeans_is_better_on_average_and_above_its_bound():
    fits = [fit_both("KMeans", DIGITS, {"n_clusters": 20, "random_state": s}) for s in range(5)]
    ours, theirs = np.mean([[model.inertia_ for model in pair] for pair in fits], axis=0)
    assert eckart.KMeans(20).lower_bound(DIGITS) < ours < theirs


def test_the_kmeans_bound_is_the_scatter_that_pca_leaves():
    weights = np.arange(178) % 3
    repeated = WINE.repeat(weights, axis=0)
    expected = (decomposition.PCA().fit(repeated).singular_values_[3:] ** 2).sum()
    for model in (eckart.KMeans(4), eckart.KMeans(4).fit(WINE)):
        assert_allclose(model.lower_bound(WINE, sample_weight=weights), expected)


@pytest.mark.parametrize(("n_init", "count"), [("auto", 10), (3, 3)])
def test_a_function_gives_each_start_and_the_best_is_kept(n_init, count, tmp_path):
    starts = []

    def init(X, n_clusters, random_state):
        starts.append(X[random_state.choice(len(X), n_clusters, replace=False)])
        return starts[-1]

    model = eckart.KMeans(7, init=init, n_init=n_init).fit(WINE)
    assert len({start.tobytes() for start in starts}) == count
    assert model.inertia_ == min(eckart.KMeans(7, init=s).fit(WINE).inertia_ for s in starts)
    model.set_params(verbose=False).save(tmp_path / "model")
    assert_array_equal(eckart.load(tmp_path / "model").predict(WINE), model.labels_)


@pytest.mark.parametrize("start", [WINE[:2], WINE[:3, :4], WINE[0], None])
def test_a_start_of_the_wrong_shape_is_refused(start):
    for init in (start, lambda *_, **__: start):
        with pytest.raises(ValueError, match="init"):
            eckart.KMeans(3, init=init).fit(WINE)


def custom_start(X, k):
    rng = np.random.default_rng(0)
    return {"W": rng.uniform(0.1, 1, (X.shape[0], k)), "H": rng.uniform(0.1, 1, (k, X.shape[1]))}


@pytest.mark.parametrize("beta_loss", ["frobenius", "kullback-leibler", "itakura-saito", 0.5, 3])
@pytest.mark.parametrize("alpha", [0, 0.01])
def test_multiplicative_updates_take_the_same_steps(beta_loss, alpha):
    X = DIGITS[:100] + 1
    parameters = {"init": "custom", "solver": "mu", "beta_loss": beta_loss, "max_iter": 20}
    parameters |= {"tol": 0, "alpha_W": alpha, "l1_ratio": 0.3}
    ours, theirs = fit_both("NMF", X, parameters, **custom_start(X, 4))
    # Ours is the error of the best W for the final H, and theirs that of the last step's W.
    assert_attributes_agree(ours, theirs, 1e-6, but=["reconstruction_err_"])


@dense_and_sparse
@pytest.mark.parametrize("init", [None, "random", "nndsvd", "nndsvda", "nndsvdar"])
def test_nmf_fits_as_well(init, container):
    parameters = {"n_components": 4, "init": init, "random_state": 0}
    ours, theirs = fit_both("NMF", container(DIGITS), parameters)
    assert ours.reconstruction_err_ < 1.01 * theirs.reconstruction_err_
    rebuilt = ours.inverse_transform(ours.transform(DIGITS))
    assert_allclose(np.linalg.norm(DIGITS - rebuilt), ours.reconstruction_err_, rtol=1e-4)


def test_nmf_spells_its_default_size_both_ways():
    X = parts(columns=4)
    assert_same_fit(eckart.NMF(None).fit(X), eckart.NMF("auto").fit(X))


def test_nmf_refuses_a_loss_that_its_solver_lacks():
    with pytest.raises(InvalidParameterError, match="beta_loss"):
        eckart.NMF(2, solver="cd", beta_loss="kullback-leibler").fit(DIGITS)


@pytest.mark.parametrize("name", ["KMeans", "NMF"])
def test_a_fit_that_reaches_its_limit_warns_at_the_callers_line(name):
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        make(name, 10, max_iter=1, init="random").fit_transform(DIGITS)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["KMeans", "NMF"])
def test_verbose_prints_progress(name, capsys):
    quiet = make(name).fit(DIGITS)
    assert capsys.readouterr().out == ""
    assert_same_fit(make(name, verbose=1).fit(DIGITS), quiet)
    assert "step" in capsys.readouterr().out
