"""Least squares, its diagnostics and selection, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import code_of
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import iqr
from sklearn.model_selection import train_test_split

from digitlab import BackwardElimination, LeastSquaresClassifier, load_images
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Pixels
from digitlab.models.products import cross_products, signs

seeds = st.integers(0, 2**32 - 1)


def problem(seed, n=120, p=9, floats=False):
    """Three classes that depend on the first pixels."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 100, (n, p)).astype(np.uint8)
    y = (values[:, :3] + rng.normal(0, 25, (n, 3))).argmax(axis=1)
    return Pixels((values / 128).astype(np.float32)) if floats else Pixels(values, 255), y


def fit(x, y, **options):
    return LeastSquaresClassifier(**options).fit(x, y)


def select(x, y, alpha=0.05, target=0):
    return BackwardElimination(alpha).fit(x, signs(y == target))


def reference(x, y, columns, target=0):
    design = np.column_stack([np.ones(len(y)), x.scaled(np.array(columns, dtype=int))])
    return sm.OLS(signs(y == target), design).fit()


@given(seeds, st.booleans(), st.sampled_from([40, 2500]), st.integers(0, 2))
def test_fit_and_diagnostics_agree_with_statsmodels(seed, floats, n, target):
    x, y = problem(seed, n, floats=floats)
    ours, theirs = fit(x, y), reference(x, y, range(9), target)
    table = ours.summary(target)
    assert_allclose(table.coef, theirs.params, atol=1e-10)
    assert_allclose(table.std_err, theirs.bse)
    assert_allclose(table.p, theirs.pvalues, rtol=1e-6)

    rows, expected = ours.influence(x, y, target), theirs.get_influence()
    assert_allclose(rows.leverage, expected.hat_matrix_diag)
    assert_allclose(rows.standardised, expected.resid_studentized_internal, atol=1e-9)
    assert_allclose(rows.cook, expected.cooks_distance[0], atol=1e-12)
    test = sm.stats.het_breuschpagan(theirs.resid, theirs.model.exog)
    assert_allclose(ours.breusch_pagan(x, rows.residual), test[:2])

    robust = theirs.get_robustcov_results("HC3", use_t=True)
    everything = select(x, y, 1 - 1e-12, target)
    assert_allclose(everything.p_values(x, theirs.model.endog, hc3=True), robust.pvalues[1:], 1e-6)
    assert everything.p_values(x[:10], theirs.model.endog[:10]).isna().all()


def test_cross_products_of_bytes_are_exact_at_the_extremes():
    values = np.zeros((5000, 4), dtype=np.uint8)
    values[0, 0], values[1:, 1], values[::2, 2] = 1, 255, 255
    whole = values.astype(np.int64)
    expected = (5000 * whole.T @ whole - np.outer(whole.sum(0), whole.sum(0))) / 5000
    assert_array_equal(cross_products(Pixels(values), np.ones((5000, 1))).xx, expected)


@given(seeds, st.booleans())
def test_blank_constant_duplicate_and_dependent_pixels_are_dropped_in_order(seed, floats):
    x, y = problem(seed, floats=floats)
    values = x.stored
    values[:, 1], values[:, 3], values[:, 5] = 0, values[0, 0] + 1, values[:, 2]
    values[:, 8] = values[:, 0] + values[:, 4]
    ours = fit(x, y)
    assert (list(ours.kept_), list(ours.aliased_), ours.rank_) == ([0, 2, 4, 6, 7], [3, 5, 8], 6)
    assert ours.summary(0).loc[[1, 3, 5, 8]].isna().all(axis=None)
    theirs = reference(x, y, ours.kept_)
    assert_allclose(ours.summary(0).p.dropna(), theirs.pvalues, rtol=1e-6)
    cook = ours.influence(x, y, 0).cook
    assert_allclose(cook, theirs.get_influence().cooks_distance[0], atol=1e-12)


@pytest.mark.parametrize("n", [300, 800, 3000])
def test_rank_of_real_images_is_the_rank_by_svd(mnist, n):
    expected = np.linalg.matrix_rank(np.column_stack([np.ones(n), mnist.X[:n]]))
    assert fit(mnist.X[:n], mnist.y[:n]).rank_ == expected


def test_nearly_redundant_pixels_lose_no_accuracy():
    """These rows have a condition number of 6e7, too much for XᵀX alone. R finds rank 640."""
    train, _ = train_test_split(
        load_images(max_rows=6000, deskew=True), test_size=0.5, random_state=1
    )
    ours = fit(train.X, train.y)
    assert ours.rank_ == 640

    def by_qr(pixels):
        design = sm.add_constant(train.X[:, pixels])
        return sm.OLS(signs(train.y == 7), design).fit(method="qr"), np.linalg.qr(design).Q

    theirs, q = by_qr(ours.kept_)
    assert_allclose(ours.coef_[7, ours.kept_], theirs.params[1:], rtol=1e-5)
    assert_allclose(ours.leverage(train.X), (q**2).sum(axis=1), rtol=0, atol=2e-9)
    selector = select(train.X, train.y, target=7)
    path, right = selector.steps_, selector.count_right(train.X, signs(train.y == 7))
    for step in 100, 300, 500:
        theirs, _ = by_qr(path.removed[step:])
        assert_allclose(path.weights[step, step:], theirs.params[1:], rtol=1e-5)
        assert_allclose([path.largest_p[step], theirs.pvalues[1]], max(theirs.pvalues[1:]), 1e-5)
        assert right.iloc[step] == np.sum((theirs.fittedvalues > 0) == (train.y == 7))


@given(seeds, st.booleans())
def test_cross_products_are_exact_where_rare_columns_are_all_lit_together(seed, in_bytes):
    rng = np.random.default_rng(seed)
    stored = rng.integers(200, 256, (2500, 8), np.uint8)
    stored[np.arange(2500)[:, None] >= rng.choice([0, 1, 30, 600, 2500], 8)] = 0
    y = signs(rng.random((2500, 2)) < 0.3)
    products = cross_products(Pixels(stored if in_bytes else 1.0 * stored), y)
    x = stored - stored.mean(axis=0)
    assert_allclose(products.xx, x.T @ x, rtol=1e-11, atol=1e-6)
    assert_allclose(products.xy, x.T @ y, rtol=1e-11, atol=1e-6)
    assert_allclose(products.x_mean, stored.mean(axis=0))


@given(seeds, st.integers(1, 255))
def test_a_row_that_alone_lights_a_pixel_has_leverage_one(seed, ink):
    x, y = problem(seed)
    x.stored[:, 6] = 0
    x.stored[17, 6] = ink
    rows = fit(x, y).influence(x, y, 0)
    for flagged in rows.leverage_one, rows.cook.isna(), rows.standardised.isna():
        assert list(np.flatnonzero(flagged)) == [17]
    robust = select(x, y, 1 - 1e-12).p_values(x, signs(y == 0), hc3=True)
    assert list(robust.index[robust.isna()]) == [6]
    assert 6 not in fit(x, y, min_lit_images=2).kept_


@given(seeds, st.sampled_from([1e-30, 0.001, 0.05, 0.5]))
def test_selection_equals_a_refit_at_every_step(seed, alpha):
    x, y = problem(seed)
    x.stored[:, 7] = x.stored[:, 0]
    selector, left, stop = select(x, y, alpha), [0, 1, 2, 3, 4, 5, 6, 8], None
    right = selector.count_right(x, signs(y == 0))
    for step, model in enumerate(selector.path_.itertuples()):
        theirs = reference(x, y, left)
        largest = max(theirs.pvalues[1:], default=0)
        assert_allclose(model.largest_p, largest, rtol=1e-6)
        # R counts the variance as a parameter, and statsmodels does not.
        assert_allclose([model.aic - 2, model.bic - np.log(120)], [theirs.aic, theirs.bic])
        assume(np.abs(theirs.fittedvalues).min() > 1e-9)
        assert right[len(left)] == np.sum((theirs.fittedvalues > 0) == (y == 0))
        if stop is None and largest <= alpha:
            stop = list(left)
            assert_allclose(selector.scores(x).reduced, theirs.fittedvalues)
        if left:
            assert selector.removal_order_[step] == left.pop(theirs.pvalues[1:].argmax())
    assert list(selector.get_support(indices=True)) == stop


@given(seeds)
def test_of_two_tied_pixels_the_lower_goes_first(seed):
    x, y = problem(seed, p=4)
    mirrored = Pixels(np.vstack([x.stored, x.stored[:, [0, 3, 2, 1]]]), 255)
    removed = list(select(mirrored, np.tile(y, 2)).removal_order_)
    assert removed.index(1) < removed.index(3)


def test_shuffles_count_what_selection_keeps_of_a_shuffled_target():
    x, y = problem(0, n=300, p=60)
    rng, selector = np.random.default_rng(4), BackwardElimination(0.2, shuffles=3, random_state=4)
    expected = [
        BackwardElimination(0.2).fit(x, rng.permutation(y)).get_support().sum() for _ in range(3)
    ]
    assert list(selector.fit(x, y).n_kept_by_chance_) == expected


def test_an_exact_fit_and_too_few_rows_are_refused():
    x, y = problem(0)
    with pytest.raises(DigitlabError, match="too few rows"):
        fit(x[:10], y[:10]).summary(0)
    x.stored[:, 0] = y == 0
    with pytest.raises(DigitlabError, match="exactly"):
        fit(x, y).influence(x, y, 0)


def smooth(x, y):
    """The diagnostics notebook's."""
    [source] = (code for code in code_of("diagnostics") if code.startswith("def smooth"))
    exec(source, names := {"np": np, "sm": sm, "iqr": iqr})
    return names["smooth"](pd.Series(x), pd.Series(y)).T


def test_the_smoother_follows_the_binned_means(mnist):
    train, _ = train_test_split(mnist, test_size=0.5, random_state=0)
    rows = fit(train.X, train.y).influence(train.X, train.y, 3).dropna()
    bins = pd.cut(rows.fitted, np.arange(-1.55, 1.6, 0.1))
    for y in rows.residual, np.sqrt(rows.standardised.abs()):
        means = rows.assign(y=y).groupby(bins)[["fitted", "y"]].mean().dropna()
        assert len(means) > 25
        assert_allclose(np.interp(means.fitted, *smooth(rows.fitted, y)), means.y, atol=0.17)


@pytest.mark.parametrize("n_values", [1, 3, 200])
def test_the_smoother_takes_the_mean_of_ties(n_values):
    rng = np.random.default_rng(0)
    x = np.append(np.zeros(3000), rng.integers(0, n_values, 3000))
    places, means = smooth(x, x / 100 + rng.choice([-1, 1], 6000))
    assert_allclose(means, places / 100, atol=0.35)
