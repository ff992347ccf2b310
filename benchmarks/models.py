"""Each fit beside its peer on the default MNIST split. Answers that disagree stop the run."""

import shutil
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsOneClassifier
from threadpoolctl import threadpool_limits

from benchmarks.timing import line, timed
from digitlab.arrays import Array, Pixels
from digitlab.cores import available_cores
from digitlab.data.loading import load
from digitlab.data.splits import train_and_test
from digitlab.models import logistic
from digitlab.models.diagnostics import influence
from digitlab.models.least_squares import LeastSquares, least_squares
from digitlab.models.linear import Linear, Pairwise
from digitlab.models.products import cross_products, signs
from digitlab.models.selection import eliminate
from digitlab.settings import Settings

T = TypeVar("T")
K, ALPHA = 3, 0.05

LEAPS = """
a <- commandArgs(TRUE); n <- as.integer(a[2]); p <- as.integer(a[3])
m <- matrix(readBin(a[1], "double", n * (p + 1)), n, byrow = TRUE)
x <- m[, -1]; colnames(x) <- seq_len(p)
took <- system.time(fit <- leaps::regsubsets(x, m[, 1], nvmax = p, method = "backward"))
cat(took[["elapsed"]], fit$vorder[1 + seq_len(as.integer(a[4]))] - 2)
"""


def run(folder: Path) -> None:
    train, _ = train_and_test(load(Settings()), Settings())
    _least_squares(train.x, train.y)
    _selection(train.x, train.y, folder)
    _logistic(train.x, train.y)


def _best(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """With one BLAS thread or one a core, whichever is faster."""
    runs = []
    for threads in {1, available_cores()}:
        with threadpool_limits(threads):
            runs.append(timed(work, repeats))
    return min(runs, key=lambda run: run[0])


def _compare(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    detail = f"{peer} {theirs:,.2f} s: {theirs / ours:,.1f}× (target {target:,g}×)"
    line(work, ours, detail, theirs / ours >= target)


def _fit(x: Pixels, y: Array) -> LeastSquares:
    return least_squares(cross_products(x, y, 10))


def _least_squares(x: Pixels, y: Array) -> None:
    # Both sides start from the bytes, and must cope with blank and redundant pixels.
    ours, _ = _best(lambda: _fit(x, y).standard_errors, 5)
    theirs, ridge = _best(lambda: RidgeClassifier(1e-8, solver="cholesky").fit(x.scaled(), y), 5)
    assert_allclose(_fit(x, y).model.scores(x), ridge.decision_function(x.scaled()), atol=0.01)
    _compare("Ten least-squares fits, standard errors", ours, "RidgeClassifier", theirs, 2)

    def with_statsmodels() -> Array:
        with warnings.catch_warnings(action="ignore"):  # of the rank, and of leverage one
            fit = sm.OLS(signs(y == K), sm.add_constant(x.scaled())).fit()
            # statsmodels divides by the column count, where R divides by the rank.
            return fit.get_influence().cooks_distance[0] * (x.width + 1) / (fit.df_model + 1)

    ours, rows = _best(lambda: influence(_fit(x, y), x, y, K), 5)
    theirs, cook = _best(with_statsmodels, 3)
    assert_allclose(rows.cook[~rows.leverage_one], cook[~rows.leverage_one], 1e-4, 1e-10)
    _compare("One fit, leverage and Cook's distance", ours, "statsmodels", theirs, 8)


def _selection(x: Pixels, y: Array, folder: Path) -> None:
    work, target = "Backward selection, pixels to kept set", signs(y == K)
    ours, kept = _best(lambda: eliminate(_fit(x, y), K).kept(ALPHA), 5)
    fit = _fit(x, y)

    has_leaps = ["Rscript", "-e", "library(leaps)"]
    if shutil.which("Rscript") and not subprocess.run(has_leaps, capture_output=True).returncode:
        np.column_stack([target, x.scaled(fit.kept)]).tofile(folder / "matrix")
        sizes = map(str, (len(x), len(fit.kept), len(kept)))
        output = subprocess.check_output(["Rscript", "-e", LEAPS, folder / "matrix", *sizes])
        seconds, *columns = output.split()
        assert_array_equal(np.sort(fit.kept[list(map(int, columns))]), kept)
        _compare(work, ours, "R leaps", float(seconds), 25)

    path, seconds = eliminate(fit, K), []
    steps = np.linspace(0, path.stop(ALPHA), 4).astype(int)
    for step in steps:
        design = sm.add_constant(x.scaled(path.removed[step:]))
        took, p = _best(lambda design=design: sm.OLS(target, design).fit().pvalues[1:])
        assert p.argmax() == 0
        assert_allclose(p[0], path.largest_p[step], rtol=1e-6)
        seconds.append(took)
    loop = np.interp(np.arange(steps[-1] + 1), steps, seconds).sum()
    _compare(work, ours, "statsmodels loop, extrapolated from 4 steps,", loop, 1000)


def _logistic(x: Pixels, y: Array) -> None:
    def agree(ours: Linear, theirs: Linear) -> None:
        assert_allclose(*(logistic.objective(model, x, y, 1) for model in (ours, theirs)), 1e-6)

    design, peer = x.scaled(), LogisticRegression(solver="newton-cg", tol=1e-6)
    ours, model = _best(lambda: logistic.fit_multinomial(x, y, 1))
    theirs, _ = _best(lambda: peer.fit(design, y))
    agree(model, Linear(peer.coef_, peer.intercept_))
    _compare("Multinomial fit", ours, "scikit-learn newton-cg", theirs, 2.5)

    ours, model = timed(lambda: logistic.fit_pairwise(x, y, 1), 3)
    pairs = OneVsOneClassifier(peer, n_jobs=available_cores())  # a BLAS thread for each worker
    theirs, _ = timed(lambda: pairs.fit(design, y), 3)
    weights = np.vstack([fit.coef_ for fit in pairs.estimators_])
    agree(model, Pairwise(weights, np.hstack([fit.intercept_ for fit in pairs.estimators_])))
    _compare("45 pairwise fits", ours, "the same, a worker a core,", theirs, 3)
