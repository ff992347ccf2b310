import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from audit import plain
from audit.plain import CLASSES, SEED, Answers, logistic
from audit.reading import Section
from digitlab import Deskew, load_images


def largest_score(scores):
    return np.array(CLASSES)[np.argmax(scores, axis=1)]


def test_model_selection(audited):
    section, (X, y, train, test) = Section(audited, "model_selection"), plain.halves()
    images = load_images(audited.root / "a.npz", pixel_range="0..255")
    sample, upright = images[train].sample(3600, SEED).rows, Deskew().fit_transform(X)
    assert sorted(sample) == sorted(train)
    folds = [
        [sample[i] for i in fold]
        for fold in KFold(3, shuffle=True, random_state=SEED).split(sample)
    ]
    n_fitted = min(len(rows) for rows, _ in folds)

    def multinomial(C, X=X):
        return lambda rows: logistic(X[rows], y[rows], C).predict(X)

    def least_squares(rows):
        kept = plain.independent(X[rows])
        fits = [plain.ols(X[rows], y[rows] == c, kept) for c in CLASSES]
        return largest_score(np.transpose([plain.fitted(fit, X, kept) for fit in fits]))

    def ridge(rows):
        return largest_score(Ridge(10).fit(X[rows], pd.get_dummies(y[rows])).predict(X))

    def by_fold(guesser, n=None):
        """Shape (2, folds): the accuracy on the rows fitted, and on the others."""
        accuracies = []
        for fitted, others in folds:
            right = guesser(fitted[:n]) == y
            accuracies.append([right[fitted[:n]].mean(), right[others].mean()])
        return np.transpose(accuracies)

    tried = [0.003, 0.01, 0.03, 0.1, 0.3, 1]
    training, validation = np.array([by_fold(multinomial(C)).mean(axis=1) for C in tried]).T
    best_C = tried[validation.argmax()]
    learners = {"Least squares": least_squares, "Ridge of 10": ridge}
    learners["Multinomial"] = multinomial(best_C)
    sizes = np.geomspace(48, n_fitted, 6).round().astype(int)
    curves = {name: [by_fold(fit, n)[1].mean() for n in sizes] for name, fit in learners.items()}
    candidates = {"Baseline": lambda rows: pd.Series(y[rows]).mode()[0]} | learners
    candidates["Deskewed multinomial"] = multinomial(best_C, upright)
    scores = pd.DataFrame({name: by_fold(fit)[1] for name, fit in candidates.items()})
    (best, first), (runner_up, second), *_ = scores.mean().sort_values(ascending=False).items()
    answers = Answers(y[test], candidates[best](train)[test], y[train])
    n_lit = np.count_nonzero(X[train].any(axis=0))

    def named(title):
        """The audit reads a name of one word, and the number in any other."""
        return [10] if "10" in title else [] if " " in title else [title]

    section.says(
        [len(train), n_fitted],
        [best_C, validation.max(), 1, training[-1], validation[-1]],
        [n_lit, *(v for t, c in curves.items() for v in [*named(t), c[0], 48, c[-1], n_fitted])],
        [*named(best), first, *named(runner_up), second],
        [len(train), *answers.estimate, len(test), *answers.against_baseline],
        [best_C, *named(best), 5, *answers.estimate, *answers.balanced],
    )
    leads = (scores.rank(axis="columns", method="min")[best] == 5).all()
    assert ("The best leads on every fold" in audited.text("model_selection")) == leads
    section.has_tables(
        validation_curve={"C": tried, "training": training, "validation": validation},
        learning_curves={"rows": sizes} | curves,
        candidates={"Candidate": list(candidates), "Mean (%)": 100 * scores.mean()}
        | {f"Fold {i + 1} (%)": 100 * line for i, line in scores.iterrows()},
    )
    section.draws(
        [{"lines": [np.c_[tried, training], np.c_[tried, validation]]}],
        [{"lines": [*(np.c_[sizes, curve] for curve in curves.values()), plain.upright(n_lit)]}],
    )
    section.reports(
        n_train=len(train),
        n_test=len(test),
        best_C=best_C,
        candidates=scores.mean().to_dict(),
        test_accuracy=answers.accuracy,
        classifiers=[
            lambda entry: entry["accuracy"] == answers.accuracy and best in entry["title"]
        ],
    )
