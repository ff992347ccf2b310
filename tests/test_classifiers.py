"""The logistic fits, the network and the metrics, against plain library calls or literal loops."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn import metrics as reference
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier
from statsmodels.stats.contingency_tables import mcnemar

from digitlab.arrays import Pixels
from digitlab.errors import DigitlabError
from digitlab.models import logistic, metrics
from digitlab.models.binomial import fit_binomial
from digitlab.models.linear import Linear, Pairwise
from digitlab.models.network import train_network


@pytest.fixture(scope="module")
def digits():
    values, y = load_digits(return_X_y=True)
    return Pixels(values.astype(np.uint8), 16), y


def solver(C):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-12, max_iter=500)


@pytest.mark.parametrize("C", [1e-6, 0.01, 1, 100, 1e4])
def test_multinomial_reaches_the_optimum(digits, C):
    x, y = digits
    best = solver(C).fit(x.scaled(), y)
    expected = C * reference.log_loss(y, best.predict_proba(x.scaled()), normalize=False)
    expected += (best.coef_**2).sum() / 2
    assert logistic.objective(Linear(best.coef_, best.intercept_), x, y, C) == pytest.approx(
        expected
    )
    ours = logistic.fit_multinomial(x, y, C)
    assert logistic.objective(ours, x, y, C) == pytest.approx(expected, rel=1e-5)


def test_two_classes_minimise_the_same_multinomial_objective(digits):
    x, y = digits[0], digits[1] % 2
    model = logistic.fit_multinomial(x, y, 1)
    errors = logistic.probabilities(model, x) - np.eye(2)[y]
    assert np.abs(errors.T @ x.scaled() + model.weights).max() < 0.01 < np.abs(model.weights).max()


def test_pairwise_fits_and_vote_match_one_against_one(digits):
    x, y = digits
    ours, theirs = logistic.fit_pairwise(x[:900], y[:900], 1), OneVsOneClassifier(solver(1))
    theirs.fit(x[:900].scaled(), y[:900])
    assert_allclose(ours.weights, np.vstack([e.coef_ for e in theirs.estimators_]), atol=1e-3)
    assert_array_equal(ours.predict(x), theirs.predict(x.scaled()))
    accuracy = metrics.pair_accuracy(ours.margins(x, y), y)
    for (a, b), estimator in zip(accuracy, theirs.estimators_, strict=True):
        rows = np.isin(y, (a, b))
        assert accuracy[a, b].value == estimator.score(x[rows].scaled(), y[rows] == b)


def test_a_tied_vote_goes_to_the_largest_summed_score():
    cycle = Pairwise(np.zeros((3, 4)), np.array([1.0, -2.0, 5.0]))  # 1 > 0, 0 > 2, 2 > 1
    assert list(cycle.predict(Pixels(np.zeros((1, 4))))) == [2]


def test_a_fit_that_does_not_converge_is_an_error(digits, monkeypatch):
    monkeypatch.setattr(logistic, "MAX_ITERATIONS", 1)
    with pytest.raises(DigitlabError, match="did not converge"):
        logistic.fit_multinomial(*digits, 1)


def cells(n_classes):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 2, (600, 9)).astype(np.uint8)
    return Pixels(values), (values[:, :n_classes] + rng.normal(size=(600, n_classes))).argmax(1)


def test_binomial_matches_statsmodels_and_marks_separation():
    x, y = cells(3)
    x.values[y == 1, 4], x.values[y == 2, 5], x.values[:, 8] = 0, 1, 1
    fit = fit_binomial(x, y, 3)
    expected = sm.GLM(y == 0, sm.add_constant(x.scaled()[:, :8]), sm.families.Binomial()).fit()
    assert_allclose(fit.model.weights[0], [*expected.params[1:], 0], atol=1e-6)
    assert np.argwhere(fit.never_lit).tolist() == [[1, 4]]
    assert np.argwhere(fit.unbounded).tolist() == [[1, 4], [2, 5]]
    assert not fit.separated.any()
    assert fit_binomial(x, (x.values[:, :3].sum(axis=1) > 1).astype(int), 2).separated.all()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_network_is_the_delta_rule(n_classes):
    x, y = cells(n_classes)
    networks = train_network(x, y, n_classes, 0.05, [3, 1])
    weights, biases = np.zeros((n_classes, 9)), np.zeros(n_classes)
    for epoch in 1, 2, 3:
        for row, label in zip(x.scaled(), y, strict=True):
            step = 0.05 * (np.eye(n_classes)[label] - expit(weights @ row + biases))
            weights, biases = weights + np.outer(step, row), biases + step
        if epoch != 2:
            assert_allclose(networks[epoch].weights, weights)
            assert_allclose(networks[epoch].intercepts, biases)


def test_metrics_match_the_libraries():
    rng = np.random.default_rng(0)
    truth, first, second = rng.integers(0, 3, (3, 200))
    ours = metrics.confusion(truth, first, 3)
    assert_array_equal(ours.counts, reference.confusion_matrix(truth, first))
    assert_allclose(ours.precision, reference.precision_score(truth, first, average=None))
    assert_allclose(ours.recall, reference.recall_score(truth, first, average=None))
    table = reference.confusion_matrix(first == truth, second == truth)
    assert metrics.mcnemar(truth, first, second).p == pytest.approx(mcnemar(table).pvalue)
    assert metrics.mcnemar(truth, first, first).p == 1
    scores = (truth == 0) + rng.normal(size=200)
    curves = metrics.curves(truth == 0, scores)
    assert curves.auc == pytest.approx(reference.roc_auc_score(truth == 0, scores))
    expected = reference.average_precision_score(truth == 0, scores)
    assert curves.average_precision == pytest.approx(expected)
    assert {metrics.Proportion(n, n).interval[1] for n in range(1, 200)} == {1}
    # R: prop.test(81, 263, correct = FALSE)
    assert_allclose(metrics.Proportion(81, 263).interval, [0.2552885, 0.3662096], atol=1e-7)
