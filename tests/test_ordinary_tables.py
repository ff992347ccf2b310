"""Offsets, scales, outliers, weights and column order, with the libraries as oracles."""

import os
import subprocess
import sys

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier

from digitlab import (
    BackwardElimination,
    LeastSquaresClassifier,
    LogisticClassifier,
    PairwiseClassifier,
)

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")  # the oracles', on hard problems
seeds, class_counts = st.integers(0, 2**32 - 1), st.sampled_from([2, 3, 5])


def table(seed, n_classes, n=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    y = (X @ rng.normal(size=(5, n_classes)) + rng.gumbel(size=(n, n_classes))).argmax(axis=1)
    y[: 2 * n_classes] = np.arange(2 * n_classes) % n_classes
    return X, y, rng


def exact(**options):
    return LogisticRegression(solver="newton-cholesky", tol=1e-12, max_iter=300, **options)


def objective(model, X, y, C=1):
    scores = X @ model.coef_.T + model.intercept_
    logs = log_softmax(scores if scores.shape[1] > 1 else np.c_[0 * scores, scores], axis=1)
    return -logs[np.arange(len(y)), y].sum() + (model.coef_**2).sum() / 2 / C


def ridge_scores(X, y, ridge, new):
    """By QR, on columns of one length, with the penalty as extra rows."""
    centre = np.median(X, axis=0)
    rows = np.block(
        [[X - centre, np.ones((len(X), 1))], [np.sqrt(ridge) * np.eye(X.shape[1], X.shape[1] + 1)]]
    )
    targets = np.vstack(
        [2.0 * (y[:, None] == np.unique(y)) - 1, np.zeros((X.shape[1], y.max() + 1))]
    )
    q, r = np.linalg.qr(rows)
    return np.c_[new - centre, np.ones(len(new))] @ np.linalg.solve(r, q.T @ targets)


@given(seeds, class_counts, st.sampled_from([0, 1e-3, 1, 100]))
def test_offsets_scales_and_column_order_change_no_fit(seed, n_classes, ridge):
    X, y, rng = table(seed, n_classes)
    scales, order = 10.0 ** rng.integers(-3, 8, 5), rng.permutation(5)
    offsets = scales * 10.0 ** rng.integers(0, 9, 5)
    moved = X * scales + offsets
    X, moved = moved - offsets, moved[:, order]

    ours = LeastSquaresClassifier(ridge).fit(moved, y)
    assert_allclose(ours.scores(moved), ridge_scores(X, y, ridge, X), atol=1e-5)
    for model, oracle in (
        (LogisticClassifier(), exact()),
        (PairwiseClassifier(), OneVsOneClassifier(exact())),
    ):
        expected = oracle.fit(X / np.maximum(scales / 1e3, 1), y).predict(
            X / np.maximum(scales / 1e3, 1)
        )
        assert np.mean(model.fit(moved, y).predict(moved) == expected) > 0.99
    kept = BackwardElimination().fit(moved, y).get_support()
    assert_array_equal(kept, BackwardElimination().fit(X / scales, y).get_support()[order])


@pytest.mark.parametrize("first", [20240301, 1_700_000_000, 1_700_000_000_000])
@pytest.mark.parametrize("n_values", [5, 300])
def test_dates_and_times_are_not_redundant(first, n_values):
    X, _, rng = table(0, 2)
    X[:, 2] = rng.integers(0, n_values, 300)
    y = 1 * (X[:, 2] / n_values + rng.normal(0, 0.1, 300) > 0.4)
    expected = sm.OLS(2 * y - 1, sm.add_constant(X)).fit()
    X[:, 2] += first
    assert_allclose(LeastSquaresClassifier().fit(X, y).summary(1).t[1:], expected.tvalues[1:], 1e-6)
    ours, theirs = LeastSquaresClassifier(1).fit(X, y), RidgeClassifier().fit(X, y)
    assert_allclose(ours.coef_.ravel(), theirs.coef_.ravel(), 1e-5)
    assert BackwardElimination().fit(X, y).get_support()[2]


def test_what_only_rounding_tells_apart_is_still_redundant():
    X, y, rng = table(0, 2)
    X[:, 0] = 1.7e9 + 100 * rng.random(300)
    X[:, 2], X[:, 3] = X[:, 0] + X[:, 1], np.where(y, 0.1 + 0.2, 0.3)
    assert list(LeastSquaresClassifier().fit(X, y).aliased_) == [2, 3]


@settings(max_examples=30)
@given(
    seeds,
    class_counts,
    st.sampled_from(["cell", "row", "class"]),
    st.sampled_from([1e6, -999999999, 999999999]),
)
def test_an_outlier_does_not_stop_a_fit_short(seed, n_classes, where, value):
    X, y, rng = table(seed, n_classes)
    places = {"cell": (20, 0), "row": 20, "class": ((y == 0) & (rng.random(300) < 0.7), 1)}
    mild = X.copy()
    X[places[where]], mild[places[where]] = value, 1e5 * np.sign(value)
    # scikit-learn stops short of a wild outlier's optimum too, but a mild one's is all but equal.
    best = objective(exact().fit(mild, y), mild, y)
    assert objective(LogisticClassifier().fit(X, y), X, y) < best + 5e-3
    assert_allclose(
        LeastSquaresClassifier(1).fit(X, y).scores(X), ridge_scores(X, y, 1, X), atol=1e-4
    )


def test_a_fit_past_the_reach_of_float64_raises():
    X, y, _ = table(0, 3)
    X[9] = 1e200
    for model in LeastSquaresClassifier(), LogisticClassifier(), BackwardElimination():
        with pytest.raises(ValueError, match="too large"):
            model.fit(X, y)


@pytest.mark.parametrize("extra", ["timestamps", "outlier", "weights", "bytes"])
def test_leave_one_out_is_a_refit_without_each_row(extra):
    (X, y), rng, weight = load_wine(return_X_y=True), np.random.default_rng(0), np.ones(178)
    if extra == "timestamps":
        X = np.c_[X, 1.7e12 + rng.integers(0, 3e10, 178)]
    elif extra == "outlier":
        X[7, 3] = 999999999
    elif extra == "weights":
        weight = rng.uniform(0.1, 3, 178)
    else:  # one row alone lights the last column
        X = np.c_[255 * X / X.max(axis=0), 255 * (np.arange(178) == 7)].astype(np.uint8)
    model = LeastSquaresClassifier([0.01, 1, 100]).fit(X, y, weight if extra == "weights" else None)
    for ridge, error in model.loo_error_.items():
        refit, scores = LeastSquaresClassifier(ridge), []
        for row in range(178):
            others = np.arange(178) != row
            scores.append(refit.fit(X[others], y[others], weight[others]).scores(X[[row]])[0])
        assert error == pytest.approx(np.average(np.argmax(scores, axis=1) != y, weights=weight))
        if ridge == model.ridge_:
            assert_allclose(model.loo_scores_, scores, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("C", [1e6, 1e10, 1e15])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_very_weak_penalty(C, n_classes):
    iris = load_iris(return_X_y=True)
    for X, y, *_ in table(0, n_classes), (iris[0], iris[1] % n_classes):
        best = objective(exact(alpha=1 / C).fit(X, y), X, y, C)
        assert objective(LogisticClassifier(C).fit(X, y), X, y, C) < best * (1 + 1e-6) + 1e-9


@given(
    seeds,
    class_counts,
    st.sampled_from([None, "balanced", {0: 5, 1: 0.5}]),
    st.sampled_from([1e-3, 1, 50]),
)
def test_weights_are_scikit_learns(seed, n_classes, class_weight, size):
    X, y, rng = table(seed, n_classes)
    weight = size * rng.exponential(size=300) * (np.arange(300) % 20 < 19)
    oracle = exact(class_weight=class_weight)
    ours = LogisticClassifier(class_weight=class_weight).fit(X, y, weight)
    assert_allclose(ours.predict_proba(X), oracle.fit(X, y, weight).predict_proba(X), atol=1e-3)

    vote = PairwiseClassifier(class_weight=class_weight).fit(X, y, weight)
    for pair, weights in zip(vote.pairs_, vote.weights_, strict=True):
        rows = np.isin(y, pair)
        if isinstance(class_weight, dict):
            oracle.set_params(class_weight={c: class_weight.get(c, 1) for c in pair})
        assert_allclose(weights, oracle.fit(X[rows], y[rows], weight[rows]).coef_[0], 5e-3, 5e-3)

    weight = None if class_weight == "balanced" else weight  # RidgeClassifier would balance rows
    ours = LeastSquaresClassifier(2, class_weight=class_weight).fit(X, y, weight)
    theirs = RidgeClassifier(2, class_weight=class_weight).fit(X, y, weight)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-9)


def test_a_weighted_summary_is_that_of_weighted_least_squares():
    X, y, rng = table(0, 2)
    weight = rng.exponential(3, 300)
    theirs = sm.WLS(2 * y - 1, sm.add_constant(X), weight).fit().summary2().tables[1]
    assert_allclose(LeastSquaresClassifier().fit(X, y, weight).summary(1), theirs, 1e-8)


@pytest.mark.parametrize(
    "model", [LeastSquaresClassifier(1), LogisticClassifier(), PairwiseClassifier()]
)
def test_on_images_a_weight_is_a_number_of_copies(mnist, model):
    copies = np.random.default_rng(0).integers(0, 4, 3000)
    rows, X, y = np.arange(3000).repeat(copies), mnist.X[:3000], mnist.y[:3000] % 3
    expected = clone(model).fit(X[rows], y[rows]).weights_
    assert_allclose(model.fit(X, y, copies).weights_, expected, atol=2e-3)


@pytest.mark.parametrize("label", [1, 7])
def test_margins_refuse_a_label_that_was_not_fitted(label):
    X, y, _ = table(0, 3)
    with pytest.raises(ValueError, match=f"label {label}"):
        PairwiseClassifier().fit(X, 2 * y).margins(X[:2], [0, label])


@pytest.mark.parametrize(
    "change",
    [
        lambda X: np.clip(X, 0, 0.5, out=X),
        lambda X: np.add.at(X, 0, 1),
        lambda X: np.nan_to_num(X, copy=False),
        lambda X: X.__isub__(1),
        lambda X: X[0].fill(1),
        lambda X: next(iter(X)).fill(1),
    ],
)
def test_a_change_to_the_pixels_is_never_lost_without_a_word(mnist, change):
    with pytest.raises(ValueError, match="read-only"):
        change(mnist.X[:5])


def test_fits_that_overlap_leave_blas_its_threads():
    """The first to start ends first, as happens under `cross_val_score` on threads."""
    script = """
import threading, numpy as np
from threadpoolctl import threadpool_info
from digitlab.models.pixels import Pixels, threads

x, (first_in, second_in) = Pixels(np.ones((999, 99))), (threading.Event() for _ in range(2))
def first():
    with threads(1, x):
        first_in.set()
        second_in.wait()
before = threadpool_info()
(thread := threading.Thread(target=first)).start()
first_in.wait()
with threads(1, x):
    second_in.set()
    thread.join()
assert threadpool_info() == before
"""
    two = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=two, check=True)
