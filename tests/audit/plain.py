"""The data of the audited build, and the plain calculations that several sections share."""

from functools import cache

import numpy as np
import statsmodels.api as sm
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from digitlab import load_images

K, SEED, C = "five", 1, 0.5
CLASSES = ["eight", "five", "nine", "three"]
SETTINGS = {"k": K, "seed": SEED, "C": C, "splits": 3, "long_run_epochs": 4}
SETTINGS |= {"pixel_range": "0..255", "block_size": 2, "threshold": 60, "learning_rate": 0.01}


@cache
def data():
    """Four uneven classes of MNIST at 7×7, with words for labels, so that no label is a number."""
    mnist = load_images(max_rows=9000)
    digit = mnist.y
    rows = np.isin(digit, [3, 5, 8]) | ((digit == 9) & (np.arange(9000) % 3 == 0))
    small = mnist.X.stored[rows].reshape(-1, 7, 4, 7, 4).mean(axis=(2, 4)).round().astype(np.uint8)
    words = {3: "three", 5: "five", 8: "eight", 9: "nine"}
    return small.reshape(-1, 49), np.array([words[d] for d in digit[rows]])


def halves(seed=SEED):
    """X, y, and the numbers of the training and test rows."""
    pixels, y = data()
    return pixels / 255, y, *train_test_split(np.arange(len(y)), test_size=0.5, random_state=seed)


def independent(X):
    """The columns that raise the rank, in their order."""
    kept = []
    for j in range(X.shape[1]):
        if np.linalg.matrix_rank(np.c_[np.ones(len(X)), X[:, [*kept, j]]]) > len(kept) + 1:
            kept.append(j)
    return kept


def ols(X, is_target, columns):
    return sm.OLS(np.where(is_target, 1, -1), np.c_[np.ones(len(X)), X[:, columns]]).fit()


def fitted(fit, X, columns):
    return fit.params[0] + X[:, columns] @ fit.params[1:]


def in_place(values, columns, size=49):
    placed = np.full(size, np.nan)
    placed[columns] = values
    return placed


def elimination(X, is_target):
    """Every model from the full one to the intercept alone, with its columns."""
    columns, path = independent(X), []
    while True:
        path.append((list(columns), fit := ols(X, is_target, columns)))
        if not columns:
            return path
        columns.pop(fit.pvalues[1:].argmax())


def stop(path, alpha=0.05):
    return next(step for step in path if max(step[1].pvalues[1:], default=0) <= alpha)


def logistic(X, y, C=C):
    return LogisticRegression(alpha=1 / C, solver="newton-cholesky", tol=1e-10, max_iter=300).fit(
        X, y
    )


def estimate(is_right):
    interval = binomtest(int(np.sum(is_right)), len(is_right)).proportion_ci(method="wilson")
    return [np.mean(is_right), *interval]


def mcnemar(first_right, second_right):
    only_first, only_second = (
        np.sum(first_right & ~second_right),
        np.sum(second_right & ~first_right),
    )
    return only_first, only_second, binomtest(only_first, only_first + only_second).pvalue


def span(shares, classes=CLASSES):
    return [min(shares), classes[np.argmin(shares)], max(shares), classes[np.argmax(shares)]]


def recalls(y, predicted):
    return metrics.recall_score(y, predicted, average=None)


def agrees(places):
    """Of the number of decimal places to which a library agrees with our estimator."""
    return places >= 3 and places == int(places)


class Answers:
    """A model's answers on some rows, beside always giving the training rows' commonest."""

    def __init__(self, y, predicted, y_train):
        self.y, self.predicted, self.right = y, predicted, y == predicted
        self.classes, sizes = np.unique(y_train, return_counts=True)
        self.commonest = self.classes[sizes.argmax()]
        self.estimate, self.baseline = estimate(self.right), estimate(y == self.commonest)
        self.accuracy, self.counts = self.estimate[0], metrics.confusion_matrix(y, predicted)
        uneven = sizes.max() > 2 * sizes.min()
        self.balanced = [metrics.balanced_accuracy_score(y, predicted)] if uneven else []

    @property
    def against_baseline(self):
        name = {True: "yes", False: "no"}.get(self.commonest, self.commonest)
        fair = [*self.balanced, 1 / len(self.classes)] if self.balanced else []
        return [name, *self.baseline, self.accuracy - self.baseline[0], *fair]

    def chart(self, names=CLASSES, title=()):
        texts = [f"{count:,}" for count in self.counts.ravel()]
        wrong = ~np.eye(len(names), dtype=bool)
        shades = np.where(
            wrong, -self.counts / self.counts[wrong].max(), recalls(self.y, self.predicted)
        )
        chart = {"texts": texts, "grids": [shades], "rows": names, "axes": ("Predicted", "True")}
        return chart | {"title": title}

    def table(self, names=CLASSES):
        return {"true \\ predicted": names} | dict(zip(names, self.counts.T, strict=True))

    def classifier(self, n_parameters):
        """Its line on the summary."""
        expected = {
            "accuracy": self.accuracy,
            "error": 1 - self.accuracy,
            "interval": self.estimate[1:],
            "baseline": self.baseline[0],
            "balanced_accuracy": self.balanced[0],
            "n_parameters": n_parameters,
            "beats_baseline": self.estimate[1] > self.baseline[0],
        }
        return lambda got: all(np.allclose(got[key], expected[key]) for key in expected)


def accuracy_columns(answers, name="Accuracy"):
    values = [[*a.estimate, a.baseline[0], *(a.balanced or [np.nan])] for a in answers]
    headings = f"{name} (%)", "Low (%)", "High (%)", "Baseline (%)", "Balanced (%)"
    return dict(zip(headings, 100 * np.array(values).T, strict=True))


def accuracy_table(answers):
    """Given by the heading of each line."""
    lines = list(answers.values())
    counts = {"Images": [len(a.y) for a in lines], "Correct": [a.right.sum() for a in lines]}
    return {"Model and rows": list(answers)} | counts | accuracy_columns(lines)


def level(y):
    return np.array([[0, y], [1, y]])


def upright(x):
    return np.array([[x, 0], [x, 1]])


def weight_tiles(weights):
    return {"labels": [[name] for name in CLASSES], "weights": weights}
