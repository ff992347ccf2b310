"""Least squares, its diagnostics and selection, against statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan

from digitlab.arrays import Pixels
from digitlab.data.loading import load
from digitlab.data.splits import train_and_test
from digitlab.errors import DigitlabError
from digitlab.models import diagnostics
from digitlab.models.least_squares import least_squares
from digitlab.models.products import cross_products, signs
from digitlab.models.selection import eliminate
from digitlab.settings import Settings

seeds = st.integers(0, 2**32 - 1)


def problem(seed, n=120, p=9, floats=False):
    """Three classes that depend on the first pixels."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 100, (n, p)).astype(np.uint8)
    y = (values[:, :3] + rng.normal(0, 25, (n, 3))).argmax(axis=1)
    return Pixels((values / 128).astype(np.float32)) if floats else Pixels(values, 255), y


def fit(x, y, **options):
    return least_squares(cross_products(x, y, 3), **options)


def reference(x, y, columns, target=0):
    design = np.column_stack([np.ones(len(y)), x.scaled(np.array(columns, dtype=int))])
    return sm.OLS(signs(y == target), design).fit()


@given(seeds, st.booleans(), st.sampled_from([40, 2500]), st.integers(0, 2))
def test_fit_and_diagnostics_agree_with_statsmodels(seed, floats, n, target):
    x, y = problem(seed, n, floats=floats)
    ours, theirs = fit(x, y), reference(x, y, range(9), target)
    assert_allclose(ours.coefficients[target], theirs.params[1:], atol=1e-10)
    assert_allclose(ours.model.intercepts[target], theirs.params[0], atol=1e-10)
    assert_allclose(ours.standard_errors[target], theirs.bse[1:])
    assert_allclose(ours.intercept_errors[target], theirs.bse[0])
    assert_allclose(ours.p_values[target], theirs.pvalues[1:], rtol=1e-6)

    rows, expected = diagnostics.influence(ours, x, y, target), theirs.get_influence()
    assert_allclose(rows.leverage, expected.hat_matrix_diag)
    assert_allclose(rows.standardised, expected.resid_studentized_internal, atol=1e-9)
    assert_allclose(rows.cook, expected.cooks_distance[0], atol=1e-12)
    assert_allclose(diagnostics.hc3_errors(ours, x, rows), theirs.HC3_se[1:])
    test = diagnostics.breusch_pagan(ours, x, rows.residuals)
    assert_allclose([test.statistic, test.p], het_breuschpagan(theirs.resid, theirs.model.exog)[:2])
    test, *_ = diagnostics.jarque_bera(rows.residuals)
    assert_allclose([test.statistic, test.p], stats.jarque_bera(theirs.resid))


def test_cross_products_of_bytes_are_exact_at_the_extremes():
    values = np.zeros((5000, 4), dtype=np.uint8)
    values[0, 0], values[1:, 1], values[::2, 2] = 1, 255, 255
    whole = values.astype(np.int64)
    expected = (5000 * whole.T @ whole - np.outer(whole.sum(0), whole.sum(0))) / 5000
    assert_array_equal(cross_products(Pixels(values), np.arange(5000) % 3, 3).xx, expected)


@given(seeds, st.booleans())
def test_blank_constant_duplicate_and_dependent_pixels_are_dropped_in_order(seed, floats):
    x, y = problem(seed, floats=floats)
    values = x.values
    values[:, 1], values[:, 3], values[:, 5] = 0, values[0, 0] + 1, values[:, 2]
    values[:, 8] = values[:, 0] + values[:, 4]
    ours = fit(x, y)
    assert (list(ours.kept), list(ours.aliased), ours.rank) == ([0, 2, 4, 6, 7], [3, 5, 8], 6)
    assert np.isnan(ours.p_values[:, [1, 3, 5, 8]]).all()
    theirs = reference(x, y, ours.kept)
    assert_allclose(ours.p_values[0, ours.kept], theirs.pvalues[1:], rtol=1e-6)
    cook = diagnostics.influence(ours, x, y, 0).cook
    assert_allclose(cook, theirs.get_influence().cooks_distance[0], atol=1e-12)


@pytest.mark.parametrize("n", [800, 3000])
def test_rank_of_real_images_is_the_rank_by_svd(mnist, n):
    x = mnist.x[:n]
    expected = np.linalg.matrix_rank(np.column_stack([np.ones(n), x.values]))
    assert least_squares(cross_products(x, mnist.y[:n], 10)).rank == expected


def test_nearly_redundant_pixels_lose_no_accuracy():
    """These rows have a condition number of 6e7, too much for XᵀX alone. R finds rank 640."""
    settings = Settings(seed=1, max_rows=6000, deskew=True)
    train, _ = train_and_test(load(settings), settings)
    ours = least_squares(cross_products(train.x, train.y, 10))
    assert ours.rank == 640

    def by_qr(pixels):
        design = sm.add_constant(train.x.scaled(pixels))
        return sm.OLS(signs(train.y == 7), design).fit(method="qr"), np.linalg.qr(design).Q

    theirs, q = by_qr(ours.kept)
    assert_allclose(ours.coefficients[7, ours.kept], theirs.params[1:], rtol=1e-5)
    assert_allclose(ours.leverage(train.x), (q**2).sum(axis=1), rtol=0, atol=2e-9)
    path = eliminate(ours, 7)
    for step in 100, 300, 500:
        theirs, _ = by_qr(path.removed[step:])
        assert_allclose(path.weights[step, step:], theirs.params[1:], rtol=1e-5)
        assert_allclose([path.largest_p[step], theirs.pvalues[1]], max(theirs.pvalues[1:]), 1e-5)


@given(seeds, st.integers(1, 255))
def test_a_row_that_alone_lights_a_pixel_has_leverage_one(seed, ink):
    x, y = problem(seed)
    x.values[:, 6] = 0
    x.values[17, 6] = ink
    ours = fit(x, y)
    rows = diagnostics.influence(ours, x, y, 0)
    for flagged in rows.leverage_one, np.isnan(rows.cook), np.isnan(rows.standardised):
        assert list(np.flatnonzero(flagged)) == [17]
    assert list(np.flatnonzero(np.isnan(diagnostics.hc3_errors(ours, x, rows)))) == [6]
    assert 6 not in fit(x, y, min_lit_images=2).kept


@given(seeds, st.sampled_from([1e-30, 0.001, 0.05, 0.5]))
def test_selection_equals_a_refit_at_every_step(seed, alpha):
    x, y = problem(seed)
    x.values[:, 7] = x.values[:, 0]
    path, left, stop = eliminate(fit(x, y), 0), [0, 1, 2, 3, 4, 5, 6, 8], None
    accuracy = path.accuracy(x, y == 0)
    for step in range(9):
        theirs = reference(x, y, left)
        largest = max(theirs.pvalues[1:], default=0)
        assert_allclose(path.largest_p[step], largest, rtol=1e-6)
        # R counts the variance as a parameter, and statsmodels does not.
        assert_allclose(
            [path.aic[step] - 2, path.bic[step] - np.log(120)], [theirs.aic, theirs.bic]
        )
        assume(np.abs(theirs.fittedvalues).min() > 1e-9)
        assert accuracy[step] == np.mean((theirs.fittedvalues > 0) == (y == 0))
        if stop is None and largest <= alpha:
            stop = list(left)
        if left:
            assert path.removed[step] == left.pop(theirs.pvalues[1:].argmax())
    assert list(path.kept(alpha)) == stop


@given(seeds)
def test_of_two_tied_pixels_the_lower_goes_first(seed):
    x, y = problem(seed, p=4)
    mirrored = Pixels(np.vstack([x.values, x.values[:, [0, 3, 2, 1]]]), 255)
    removed = list(eliminate(fit(mirrored, np.tile(y, 2)), 0).removed)
    assert removed.index(1) < removed.index(3)


@given(seeds)
def test_an_intercept_only_model_predicts_the_mean(seed):
    x, y = problem(seed)
    kept = eliminate(fit(x, y), 0).kept(1e-300)
    reduced = fit(x, y, pixels=kept)
    rows = diagnostics.influence(reduced, x, y, 0)
    assert reduced.rank == 1
    assert_allclose(rows.fitted, signs(y == 0).mean())
    assert_allclose(rows.leverage, 1 / 120)


def test_an_exact_fit_and_too_few_rows_are_refused():
    x, y = problem(0)
    with pytest.raises(DigitlabError, match="too few rows"):
        fit(x[:10], y[:10])
    x.values[:, 0] = y == 0
    with pytest.raises(DigitlabError, match="exactly"):
        eliminate(fit(x, y), 0)


def test_normal_quantiles_are_those_of_r():
    quantiles = diagnostics.normal_quantiles(
        np.array([5, np.nan, 1, 3])
    )  # qqnorm(c(5, NA, 1, 3))$x
    assert_allclose(quantiles, [0.8694238, np.nan, -0.8694238, 0], atol=1e-7)
