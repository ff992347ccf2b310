"""The public estimators as scikit-learn users call them, on tables that are not images."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import FASHION
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from digitlab import (
    BackwardElimination,
    BlockPool,
    Deskew,
    LeastSquaresClassifier,
    LogisticClassifier,
    PairwiseClassifier,
    StrokeFeatures,
    load_images,
)

CLASSIFIERS = [LeastSquaresClassifier, LogisticClassifier, PairwiseClassifier]


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [*(kind() for kind in CLASSIFIERS), LeastSquaresClassifier(ridge=1), BackwardElimination()]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def table(name):
    """Unscaled, with a negative column, a huge one, one far from 0, and text for labels."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    X.iloc[:, :3] = X.iloc[:, :3] * [-1, 1e4, 1] + [0, 0, 1e3]
    return X, y.map({0: "no", 1: "yes", 2: "maybe"})


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_each_classifier_agrees_with_the_call_that_it_stands_for(name):
    X, y = table(name)
    exact = LogisticRegression(solver="newton-cholesky", tol=1e-12, max_iter=999)
    centred = X - X.mean()  # which scikit-learn's solver needs, to reach the optimum
    for ours, theirs in (
        (LeastSquaresClassifier(ridge=2), RidgeClassifier(2, solver="svd")),
        (LogisticClassifier(), exact),
        (PairwiseClassifier(), OneVsOneClassifier(exact)),
    ):
        ours.fit(X, y), theirs.fit(centred, y)
        assert_array_equal(ours.predict(X), theirs.predict(centred))
        if len(ours.classes_) > 2 or not isinstance(ours, PairwiseClassifier):
            expected = theirs.decision_function(centred)
            assert_allclose(ours.decision_function(X), expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["wine", "breast_cancer"])
def test_summary_is_statsmodels_table(name):
    X, y = table(name)
    ours = LeastSquaresClassifier().fit(X.assign(twice=2 * X.iloc[:, 0]), y).summary("yes")
    theirs = sm.OLS(np.where(y == "yes", 1, -1), sm.add_constant(X)).fit(method="qr")
    assert list(ours.index) == ["intercept", *X, "twice"]
    assert_allclose(ours[:-1], theirs.summary2().tables[1], rtol=1e-6)
    assert ours.loc["twice"].isna().all()


@pytest.mark.parametrize("name", ["longley", "diabetes", "nearly exact"])
def test_backward_elimination_is_the_usual_loop(name):
    X, y = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    if name == "longley":
        X, y = (data := sm.datasets.longley.load_pandas()).exog, data.endog
    elif name == "nearly exact":
        y = 1e6 - 3 * X.bmi + X.s1 + np.random.default_rng(0).normal(0, 1e-5, len(y))
    kept = list(X)
    while (
        p := (fit := sm.OLS(y, sm.add_constant(X[kept])).fit(method="qr")).pvalues[1:]
    ).max() > 0.05:
        kept.remove(p.idxmax())
    selector = BackwardElimination().fit(X, y)
    assert list(selector.get_feature_names_out()) == kept != list(X)
    assert_allclose(selector.summary()[["coef", "std_err"]].T, [fit.params, fit.bse], rtol=1e-4)
    assert cross_val_score(make_pipeline(selector, LinearRegression()), X, y, cv=2).shape == (2,)


def test_images_go_through_pipelines_and_searches_in_bytes_or_as_arrays(mnist):
    X, y = mnist.X[:1500], mnist.y[:1500]
    pipeline = make_pipeline(Deskew(), BlockPool(2), LeastSquaresClassifier())
    scores = [
        cross_val_score(pipeline, form, y, cv=3) for form in (X, np.asarray(X), pd.DataFrame(X))
    ]
    assert_array_equal(scores[1:], scores[:1] * 2)
    search = GridSearchCV(pipeline, {"leastsquaresclassifier__ridge": [10, 1e6]}, cv=3).fit(X, y)
    assert list(search.best_params_.values()) == [10]
    assert search.best_score_ > 0.8
    assert len(pickle.dumps(search.best_estimator_)) < X.stored.nbytes / 2  # it keeps no rows


def test_x_is_an_ordinary_array_to_other_libraries(mnist):
    X, y = mnist.X[:200], mnist.y[:200]
    plain = X.stored / 255
    assert_array_equal(X[3].reshape(28, 28), plain[3].reshape(28, 28))
    assert_array_equal(X[:, y[:9]], plain[:, y[:9]])
    assert_array_equal((1 - X).T @ X, (1 - plain).T @ plain)
    assert (X.max(), np.mean(X), X.shape) == (1, plain.mean(), (200, 784))
    assert_array_equal(*(RidgeClassifier().fit(x, y).coef_ for x in (X, plain)))
    with pytest.warns(match="rank"):
        assert_array_equal(*(sm.OLS(y, x).fit().params for x in (X, plain)))
    with pytest.raises(ValueError, match="read-only"):
        X.fill(0)


@pytest.mark.parametrize(
    ("estimator", "X", "cause"),
    [
        (LogisticClassifier(C=0), np.eye(4), "C == 0"),
        (PairwiseClassifier(C=np.nan), np.eye(4), "not NaN"),
        (LeastSquaresClassifier(ridge=-1), np.eye(4), "ridge == -1"),
        (BackwardElimination(alpha=5), np.eye(4), "alpha == 5"),
        (BackwardElimination(), np.eye(4), "too few rows"),
        (Deskew(), np.ones((4, 5)), "square image"),
        (Deskew(), -np.eye(4), "negative"),
        (make_pipeline(BlockPool(), LogisticClassifier()), 255 * np.eye(4), "from 0 to 1"),
    ],
)
def test_what_cannot_be_fitted_says_why(estimator, X, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(X, [0, 1, 0, 1])


@pytest.mark.parametrize("n", [40, 400])
def test_leave_one_out_scores_are_those_of_a_refit(n):
    X, y = datasets.load_digits(return_X_y=True)
    X, y = X[:n].astype(np.uint8), y[:n]
    model = LeastSquaresClassifier([1e5, 30, 300]).fit(X, y)
    assert model.ridge_ == model.loo_error_.idxmin() < 1e5
    for row in 11, 35:
        refit = LeastSquaresClassifier(model.ridge_).fit(np.delete(X, row, 0), np.delete(y, row))
        assert_allclose(model.loo_scores_[row], refit.scores(X[[row]])[0], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "floor"), [("8×8", 0.97), ("300 images", 0.93), ("fashion", 0.89)]
)
def test_stroke_features_hold_up(mnist, name, floor):
    X, y = mnist.X[:300], mnist.y[:300]
    if name == "8×8":
        X, y = datasets.load_digits(return_X_y=True)
    elif name == "fashion":
        if not FASHION.exists():
            pytest.skip("install Debian's dataset-fashion-mnist")
        X, y = (images := load_images(FASHION, max_rows=30000)).X, images.y
    pipeline = make_pipeline(StrokeFeatures(), LeastSquaresClassifier(ridge=3))
    assert pipeline.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > floor


def test_a_stroke_lights_the_directions_of_its_two_edges():
    image = np.zeros((14, 14))
    image[:, 7] = 1
    planes = StrokeFeatures(0).fit_transform(image.reshape(1, -1)).reshape(8, 7, 7)[:, 3]
    assert list(np.flatnonzero(planes.max(axis=1) > 0.01)) == [0, 4]  # → and ←
