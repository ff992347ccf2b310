"""The logistic solver, with scikit-learn in float64 as its oracle."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from digitlab import LogisticClassifier, PairwiseClassifier
from digitlab.errors import ConvergenceError
from digitlab.models import design, newton


def objective_and_slope(model, X, y, C):
    """scikit-learn's objective, and the largest element of its mean gradient on centred columns."""
    scores = X @ model.coef_.T + model.intercept_
    logs = log_softmax(scores if scores.shape[1] > 1 else np.c_[0 * scores, scores], axis=1)
    errors = (np.exp(logs) - (y[:, None] == model.classes_))[:, -len(model.coef_) :]
    slopes = np.append(errors.T @ (X - X.mean(axis=0)) + model.coef_ / C, errors.sum(axis=0))
    loss = -logs[np.arange(len(y)), y].sum()
    return C * loss + (model.coef_**2).sum() / 2, np.abs(slopes).max() / len(y)


def check(X, y, C, solver="newton-cholesky"):
    plain = np.asarray(X) - np.mean(X, axis=0)
    oracle = LogisticRegression(alpha=1 / C, solver=solver, tol=1e-10, max_iter=300).fit(plain, y)
    ours, slope = objective_and_slope(LogisticClassifier(C).fit(X, y), np.asarray(X), y, C)
    assert ours <= objective_and_slope(oracle, plain, y, C)[0] * (1 + 1e-6) + 1e-14 * C * len(y)
    assert slope <= 1.001e-6 / max(C, 1) * max(1, np.ptp(plain, axis=0).max() / 1000)


@pytest.mark.filterwarnings("ignore")  # the oracle's, on hard problems
@settings(max_examples=150)
@example(seed=2658558617, n_classes=3, shape=(3500, 16), gap=30, rare=False, unscaled=False, C=1)
@example(seed=2104341711, n_classes=3, shape=(70, 5), gap=30, rare=False, unscaled=True, C=1)
@given(
    seed=st.integers(0, 2**32 - 1),
    n_classes=st.sampled_from([2, 3, 7, 64]),
    shape=st.sampled_from([(70, 1), (70, 5), (70, 130), (400, 8), (3500, 16)]),
    gap=st.sampled_from([0, 1, 30]),  # from no signal to separable
    rare=st.booleans(),
    unscaled=st.booleans(),
    C=st.sampled_from([1e-6, 1e-2, 1, 1e2, 1e4]),
)
def test_the_optimum_is_scikit_learns(seed, n_classes, shape, gap, rare, unscaled, C):
    rng = np.random.default_rng(seed)
    n_classes = min(n_classes, max(3, 520 // shape[1])) if shape[0] < 999 else min(n_classes, 7)
    y = rng.integers(rare, n_classes, shape[0])
    y[:n_classes] = range(n_classes)  # so a rare class has one row
    X = gap * rng.normal(size=(n_classes, shape[1]))[y] + rng.normal(size=shape)
    if unscaled:
        X = X * 10 ** rng.uniform(-3, 3, shape[1]) + rng.normal(0, 100, shape[1])
    check(X, y, C)


@pytest.mark.parametrize(("n", "C"), [(300, 100), (2500, 1e-3), (2500, 1)])
def test_real_images_in_bytes(mnist, n, C):
    check(mnist.X[:n], mnist.y[:n], C, "newton-cg")


@pytest.mark.parametrize("kind", [LogisticClassifier, PairwiseClassifier])
def test_the_bytes_are_the_same_on_any_cores_and_in_any_memory(mnist, kind, monkeypatch):
    X, y = mnist.X[:12000], mnist.y[:12000] % 3
    one, *more = (kind(n_jobs=n).fit(X, y).weights_ for n in (1, 2, 5))
    assert_array_equal(more, [one, one])
    monkeypatch.setattr(design, "KEPT_CELLS", 0)
    assert_allclose(kind().fit(X, y).weights_, one, atol=1e-3)


def test_a_fit_that_does_not_converge_is_an_error(mnist, monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 2)
    with pytest.raises(ConvergenceError, match="did not converge"):
        LogisticClassifier().fit(mnist.X[:500], mnist.y[:500])


@pytest.mark.parametrize("n_classes", [2, 10])
def test_a_warm_start_reaches_the_same_optimum(mnist, n_classes):
    data, model = mnist[mnist.y < n_classes], LogisticClassifier(warm_start=True)
    model.fit(data.X[:300, :500], data.y[:300])  # of another shape, so no start
    for part in data[:1500], data[1000:2500]:
        model.fit(part.X, part.y)
    assert_allclose(model.coef_, LogisticClassifier().fit(part.X, part.y).coef_, atol=2e-3)
    assert objective_and_slope(model, np.asarray(part.X), part.y, 1)[1] <= 1.001e-6
