"""Each estimator beside the library call that it replaces, with their answers compared."""

import shutil
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsOneClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.timing import FASHION, line, timed
from digitlab import (
    BackwardElimination,
    Deskew,
    LeastSquaresClassifier,
    LogisticClassifier,
    PairwiseClassifier,
    StrokeFeatures,
    load_images,
)
from digitlab.cores import available_cores
from digitlab.data.images import Images
from digitlab.models.products import signs

K, ALPHA = 3, 0.05
NEWTON_CG = LogisticRegression(solver="newton-cg", tol=1e-6, max_iter=1000)

LEAPS = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); p <- as.integer(a[3])
m <- matrix(readBin(a[1], "double", n * (p + 1)), n, byrow = TRUE)
x <- m[, -1]; colnames(x) <- seq_len(p)
took <- system.time(fit <- leaps::regsubsets(x, m[, 1], nvmax = p, method = "backward"))
cat(took[["elapsed"]], fit$vorder[1 + seq_len(as.integer(a[4]))] - 2)
"""


def run(folder: Path) -> None:
    train, _ = _halves("mnist")
    _least_squares(train.X, train.y)
    _selection(train.X, train.y, folder)
    _multinomial("Multinomial fit", train.X, train.y, 12)
    _pairs(train.X, train.y)


def strokes(_: Path) -> None:
    """From the images to their test answers, on the default split."""
    train, test = _halves("mnist")
    pipeline = make_pipeline(
        Deskew(), StrokeFeatures(), LeastSquaresClassifier(np.logspace(-2, 3, 6))
    )
    ours, accuracy = timed(lambda: pipeline.fit(train.X, train.y).score(test.X, test.y), 3)
    theirs, their_accuracy = timed(lambda: SVC().fit(train.X, train.y).score(test.X, test.y))
    print(f"  Test error {1 - accuracy:.2%}, against SVC's {1 - their_accuracy:.2%}")
    assert 1 - accuracy < (1 - their_accuracy) / 3
    _compare("Stroke features, fitted and scored", ours, "SVC", theirs, 40)


def other_data(_: Path) -> None:
    if FASHION.exists():
        train, _ = _halves(FASHION)
        _multinomial("Multinomial fit, Fashion-MNIST", train.X, train.y, 8)
    train, _ = _halves("mnist", deskew=True, max_rows=20000)
    _multinomial("Multinomial fit, 10,000 deskewed digits", train.X, train.y, 8)


def tables(_: Path) -> None:
    """As users call them, on float64 arrays and DataFrames."""
    train, _ = _halves("mnist")
    wide = datasets.make_classification(20000, 100, n_informative=30, n_classes=5, random_state=0)
    cases = {
        "iris": datasets.load_iris(return_X_y=True, as_frame=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "8×8 digits": datasets.load_digits(return_X_y=True, as_frame=True),
        "random": wide,
        "MNIST": (pd.DataFrame(np.asarray(train.X[:10000])), train.y[:10000]),
    }
    for name, (X, y) in cases.items():
        for ours, peer in (
            (LeastSquaresClassifier(ridge=1), RidgeClassifier(1)),
            (LogisticClassifier(), NEWTON_CG),
            (PairwiseClassifier(), OneVsOneClassifier(NEWTON_CG)),
        ):
            repeats = 5 if len(y) < 5000 else 1
            with warnings.catch_warnings(action="ignore"):  # of the peer's line search
                theirs, _ = _best(lambda m=peer, X=X, y=y: m.fit(X, y), repeats)
            seconds, _ = timed(lambda m=ours, X=X, y=y: m.fit(X, y), 5)
            assert np.mean(ours.predict(X) == peer.predict(X)) > 0.995
            work = f"{type(ours).__name__}, {name} {X.shape[0]}×{X.shape[1]}"
            line(
                work,
                seconds,
                f"peer {theirs:.4f} s: {theirs / seconds:.1f}×",
                seconds < theirs + 0.003,
            )


def _halves(dataset: Any, **reading: Any) -> list[Images]:
    return train_test_split(load_images(dataset, **reading), test_size=0.5, random_state=0)


def _best[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """With one BLAS thread or one a core, whichever is faster."""
    runs = []
    for threads in {1, available_cores()}:
        with threadpool_limits(threads):
            runs.append(timed(work, repeats))
    return min(runs, key=lambda run: run[0])


def _compare(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    detail = f"{peer} {theirs:,.2f} s: {theirs / ours:,.1f}× (target {target:,g}×)"
    line(work, ours, detail, theirs / ours >= target)


def _least_squares(X: Any, y: Any) -> None:
    def fit() -> LeastSquaresClassifier:
        return LeastSquaresClassifier().fit(X, y)

    # Both sides start from the bytes, and must cope with blank and redundant pixels.
    ours, _ = timed(lambda: list(map(fit().summary, range(10))), 5)
    theirs, ridge = _best(lambda: RidgeClassifier(1e-8, solver="cholesky").fit(X, y), 5)
    assert_allclose(fit().decision_function(X), ridge.decision_function(X), atol=0.01)
    _compare("Ten least-squares fits, standard errors", ours, "RidgeClassifier", theirs, 2)

    # statsmodels is spared the redundant pixels: on some processors it takes rounding for rank.
    design = sm.add_constant(X[:, fit().kept_])

    def with_statsmodels() -> Any:
        with warnings.catch_warnings(action="ignore"):  # of leverage one
            return sm.OLS(signs(y == K), design).fit().get_influence().cooks_distance[0]

    ours, rows = timed(lambda: fit().influence(X, y, K), 5)
    theirs, cook = _best(with_statsmodels, 3)
    assert_allclose(rows.cook[~rows.leverage_one], cook[~rows.leverage_one], 1e-4, 1e-10)
    _compare("One fit, leverage and Cook's distance", ours, "statsmodels", theirs, 10)


def _selection(X: Any, y: Any, folder: Path) -> None:
    work, target = "Backward selection, pixels to kept set", signs(y == K)
    ours, selector = timed(lambda: BackwardElimination(ALPHA).fit(X, target), 5)
    path, kept = selector.steps_, selector.get_support(indices=True)
    columns = np.sort(path.removed)

    has_leaps = ["Rscript", "-e", "library(leaps)"]
    if shutil.which("Rscript") and not subprocess.run(has_leaps, capture_output=True).returncode:
        np.column_stack([target, X[:, columns]]).tofile(folder / "matrix")
        sizes = map(str, (len(X), len(columns), len(kept)))
        output = subprocess.check_output(["Rscript", "-e", LEAPS, folder / "matrix", *sizes])
        seconds, *chosen = output.split()
        assert_array_equal(np.sort(columns[list(map(int, chosen))]), kept)
        _compare(work, ours, "R leaps", float(seconds), 25)

    steps, seconds = np.linspace(0, path.stop(ALPHA), 4).astype(int), []
    for step in steps:
        design = sm.add_constant(X[:, path.removed[step:]])
        took, p = _best(lambda design=design: sm.OLS(target, design).fit().pvalues[1:])
        assert p.argmax() == 0
        assert_allclose(p[0], path.largest_p[step], rtol=1e-6)
        seconds.append(took)
    loop = np.interp(np.arange(steps[-1] + 1), steps, seconds).sum()
    _compare(work, ours, "statsmodels loop, extrapolated from 4 steps,", loop, 1000)


def _multinomial(work: str, X: Any, y: Any, target: float) -> None:
    def objective(model: Any) -> float:
        return log_loss(y, model.predict_proba(X), normalize=False) + np.sum(model.coef_**2) / 2

    design = np.asarray(X)
    ours, model = timed(lambda: LogisticClassifier().fit(X, y), 3)
    theirs, peer = _best(lambda: NEWTON_CG.fit(design, y))
    assert_allclose(objective(model), objective(peer), 1e-6)
    _compare(work, ours, "scikit-learn newton-cg", theirs, target)


def _pairs(X: Any, y: Any) -> None:
    def objective(model: PairwiseClassifier) -> float:
        return np.logaddexp(0, -model.margins(X, y).margin).sum() + np.sum(model.weights_**2) / 2

    design, peer = np.asarray(X), OneVsOneClassifier(NEWTON_CG, n_jobs=available_cores())
    ours, model = timed(lambda: PairwiseClassifier().fit(X, y), 3)
    theirs, _ = timed(lambda: peer.fit(design, y), 3)  # a BLAS thread for each worker
    weights = np.vstack([fit.coef_ for fit in peer.estimators_])
    biases = np.hstack([fit.intercept_ for fit in peer.estimators_])
    assert_allclose(
        objective(model), objective(model.from_weights(model.classes_, weights, biases)), 1e-6
    )
    _compare("45 pairwise fits", ours, "the same, a worker a core,", theirs, 8)
