"""The binomial GLM, the network and the pairwise vote, against libraries or literal loops."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsOneClassifier

from digitlab import PairwiseClassifier, load_model
from digitlab.models.binomial import BinomialGLM
from digitlab.models.metrics import Proportion


def test_pairwise_margins_are_those_of_one_against_one():
    X, y = load_digits(return_X_y=True)
    ours = PairwiseClassifier().fit(X[:900] / 16, y[:900])
    theirs = OneVsOneClassifier(LogisticRegression(solver="newton-cholesky", tol=1e-12))
    fits = theirs.fit(X[:900] / 16, y[:900]).estimators_
    for (a, b), fit, (_, contests) in zip(
        ours.pairs_, fits, ours.margins(X / 16, y).groupby("pair"), strict=True
    ):
        rows = np.flatnonzero(np.isin(y, (a, b)))
        assert list(contests.row) == list(rows)
        scores = fit.decision_function(X[rows] / 16)
        assert_allclose(contests.margin, np.where(y[rows] == b, scores, -scores), atol=2e-3)
        assert contests.right.mean() == fit.score(X[rows] / 16, y[rows] == b)


def test_a_tied_vote_goes_to_the_largest_summed_score():
    biases = np.array([1.0, -2.0, 5.0])  # 1 > 0, 0 > 2, 2 > 1
    cycle = PairwiseClassifier.from_weights(np.arange(3), np.zeros((3, 4)), biases)
    assert list(cycle.predict(np.zeros((1, 4)))) == [2]


def cells(n_classes):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 2, (600, 9))
    return values, (values[:, :n_classes] + rng.normal(size=(600, n_classes))).argmax(1)


def test_binomial_matches_statsmodels_and_marks_separation():
    x, y = cells(3)
    x[y == 1, 4], x[y == 2, 5], x[:, 8] = 0, 1, 1
    fit = BinomialGLM().fit(x, y)
    expected = sm.GLM(y == 0, sm.add_constant(x[:, :8]), sm.families.Binomial()).fit()
    assert_allclose(fit.weights_[0], [*expected.params[1:], 0], atol=1e-6)
    assert np.argwhere(fit.never_lit_).tolist() == [[1, 4]]
    assert np.argwhere(fit.unbounded_).tolist() == [[1, 4], [2, 5]]
    assert not fit.separated_.any()
    assert BinomialGLM().fit(x, x[:, :3].sum(axis=1) > 1).separated_.all()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_network_is_the_delta_rule_and_its_loss_the_summed_log_loss(project, n_classes):
    x, y = cells(n_classes)
    np.savez(project.root / "a.npz", images=x, labels=y)
    settings = {"learning_rate": 0.05, "epochs": 3, "long_run_epochs": 2, "pixel_range": "0..1"}
    project.configure(dataset="a.npz", **settings)
    project.ran("one_layer_network")
    x, y, results = x[:400], y[:400], project.results("one_layer_network")
    weights, biases = np.zeros((n_classes, 9)), np.zeros(n_classes)
    for epoch in "123":
        for row, label in zip(x, y, strict=True):
            step = 0.05 * (np.eye(n_classes)[label] - expit(weights @ row + biases))
            weights, biases = weights + np.outer(step, row), biases + step
        loss = sum(log_loss(y == c, expit(x @ weights[c] + biases[c])) for c in range(n_classes))
        assert results["train_loss_by_epoch"][epoch] == pytest.approx(loss)
    saved = load_model(project.reports / "models/network.npz")
    assert_allclose(saved[-1].coef_, weights[-len(saved[-1].coef_) :])
    proba = expit(BinomialGLM().fit(x, y).scores(x))
    floor = sum(log_loss(y == c, proba[:, c]) for c in range(n_classes))
    assert results["binomial_train_loss"] == pytest.approx(floor)
    assert "bears the claim out" in project.text("one_layer_network")


def test_wilson_intervals():
    assert {Proportion(n, n).interval[1] for n in range(1, 200)} == {1}
    # R: prop.test(81, 263, correct = FALSE)
    assert_allclose(Proportion(81, 263).interval, [0.2552885, 0.3662096], atol=1e-7)
