"""The multiclass and pairwise sections, and the two of the 7×7 study."""

from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier

from audit import plain
from audit.plain import CLASSES, Answers, C, logistic, recalls, span
from audit.reading import Section, assert_says

NAMES = np.array(CLASSES)


def test_multiclass_logistic(audited):
    section, (X, y, train, test) = Section(audited, "multiclass_logistic"), plain.halves()
    model = logistic(X[train], y[train])
    proba, guess = model.predict_proba(X), model.predict(X)
    seen, unseen = (Answers(y[rows], guess[rows], y[train]) for rows in (train, test))
    train_loss, test_loss = (metrics.log_loss(y[rows], proba[rows]) for rows in (train, test))
    objective = C * len(train) * train_loss + np.sum(model.coef_**2) / 2
    n_varying, sure = np.count_nonzero(np.ptp(X[train], axis=0)), proba.max(axis=1)
    correct = unseen.counts.diagonal()
    recall, precision = correct / unseen.counts.sum(axis=1), correct / unseen.counts.sum(axis=0)
    likeness = np.corrcoef(model.coef_) - 9 * np.tri(4)
    mistakes = unseen.counts * (1 - np.eye(4, dtype=int))
    commonest = np.c_[np.unravel_index(np.argsort(-mistakes.ravel(), kind="stable")[:4], (4, 4))]
    shares = np.tile(np.unique(y[train], return_counts=True)[1] / len(train), (len(test), 1))
    bins = (
        pd.DataFrame({"p": sure[test], "right": unseen.right})
        .groupby(np.ceil(10 * sure[test]))
        .mean()
    )
    first = test[0]

    section.says(
        [C, objective, 4 * (n_varying + 1), 4, n_varying, 49 - n_varying, 0],
        [unseen.accuracy - seen.accuracy, *unseen.against_baseline],
        [plain.agrees],
        [*NAMES[list(np.unravel_index(likeness.argmax(), (4, 4)))], likeness.max()],
        [*span(recall), NAMES[correct.argmax()], NAMES[correct.argmin()]],
        [np.sort(mistakes.ravel())[-4:].sum() / mistakes.sum(), mistakes.sum()],
        [
            test_loss,
            train_loss,
            metrics.log_loss(y[test], shares),
            sure[test].mean(),
            unseen.accuracy,
        ],
        [first, y[first]],
        [4, *unseen.estimate, *unseen.balanced, *span(recall)],
    )
    assert sure[test].mean() < unseen.estimate[1]
    assert "less sure than it could be" in audited.text("multiclass_logistic")
    section.has_tables(
        accuracy=plain.accuracy_table({"Training rows": seen, "Test rows": unseen}),
        test_confusion=unseen.table(),
        by_class={"Class": CLASSES, "Images": unseen.counts.sum(axis=1), "Correct": correct}
        | {"Recall (%)": 100 * recall, "Precision (%)": 100 * precision},
        calibration={"probability": bins.p, "right": bins.right},
    )

    def worst(true, taken):
        rows = test[(y[test] == true) & (guess[test] == taken)]
        top = rows[np.argsort(-sure[rows])][:8]
        labels = [["wrong", true, sure[row], row] for row in top]
        return {"labels": labels, "images": X[top], "heading": [true, taken, len(rows)]}

    leaders = np.argsort(-proba[first])[:2]
    section.draws(
        [plain.weight_tiles(model.coef_)],
        [unseen.chart()],
        [worst(*NAMES[pair]) for pair in commonest],
        [{"lines": [[[0, 0], [1, 1]], bins.to_numpy()]}],
        [
            {
                "labels": [[NAMES[c], proba[first, c]] for c in leaders],
                "weights": model.coef_[leaders] * X[first],
            }
        ],
    )
    section.reports(
        n_train=len(train),
        n_test=len(test),
        objective=objective,
        train_accuracy=seen.accuracy,
        test_accuracy=unseen.accuracy,
        test_log_loss=test_loss,
        test_confusion=unseen.counts,
        test_correct_by_digit=correct,
        test_recall=recall,
        test_precision=precision,
        classifiers=[unseen.classifier(4 * (n_varying + 1))],
    )


def test_pairwise_logistic(audited):
    section, (X, y, train, test) = Section(audited, "pairwise_logistic"), plain.halves()
    pairs, fits, seen, unseen = list(combinations(CLASSES, 2)), {}, {}, {}
    objective, n_parameters, matrix = 0, 0, np.full((4, 4), np.nan)
    for pair in pairs:
        own, held_out = (rows[np.isin(y[rows], pair)] for rows in (train, test))
        fit = fits[pair] = logistic(X[own], y[own])
        seen[pair] = Answers(y[own], fit.predict(X[own]), y[own])
        unseen[pair] = Answers(y[held_out], fit.predict(X[held_out]), y[own])
        loss = metrics.log_loss(y[own], fit.predict_proba(X[own]), normalize=False)
        objective += C * loss + np.sum(fit.coef_**2) / 2
        n_parameters += 1 + np.count_nonzero(np.ptp(X[own], axis=0))
        a, b = map(CLASSES.index, pair)
        matrix[a, b], matrix[b, a] = seen[pair].accuracy, unseen[pair].accuracy
    ranked = sorted(pairs, key=lambda pair: unseen[pair].accuracy)
    hardest, easiest = unseen[ranked[0]], unseen[ranked[-1]]
    rivals = sum(unseen[pair].estimate[1] <= hardest.estimate[2] for pair in ranked[1:])
    guess = OneVsOneClassifier(fits[pairs[0]]).fit(X[train], y[train]).predict(X)
    trained, vote = (Answers(y[rows], guess[rows], y[train]) for rows in (train, test))
    above, below = (np.array([a.accuracy for a in part.values()]) for part in (seen, unseen))

    section.says(
        [4, 6, C, objective],
        [plain.agrees],
        [above.mean(), below.mean(), np.sum(above == 1), np.sum(below == 1)],
        [
            *ranked[0],
            *hardest.estimate,
            *[rivals] * int(rivals > 0),
            *ranked[-1],
            *easiest.estimate,
            *ranked[0],
            *hardest.against_baseline,
        ],
        [
            *vote.estimate,
            1 - vote.accuracy,
            vote.accuracy - trained.accuracy,
            n_parameters,
            *vote.against_baseline,
        ],
        [*ranked[0], *hardest.estimate, 6, *vote.estimate, *vote.balanced],
    )
    titles = [f"{a} and {b}" for a, b in pairs]
    section.has_tables(
        by_pair={"Pair": titles, "Training (%)": 100 * above}
        | plain.accuracy_columns(unseen.values(), "Test"),
        vote_confusion=vote.table(),
    )

    def worst(pair):
        rows = test[np.isin(y[test], pair)]
        margin = fits[pair].decision_function(X[rows]) * np.where(y[rows] == pair[1], 1, -1)
        return rows[np.argsort(margin)][: min(8, np.sum(margin < 0))]

    def mistakes(pair):
        labels = [["wrong", y[row], pair[int(y[row] == pair[0])], row] for row in worst(pair)]
        return {"labels": labels, "images": X[worst(pair)], "heading": list(pair)}

    ends = ranked[0], ranked[-1]
    estimates = 100 * np.array([unseen[pair].estimate for pair in ranked])
    section.draws(
        [{"grids": [100 * matrix], "texts": [f"{100 * v:.2f}" for v in matrix[~np.isnan(matrix)]]}],
        [
            {
                "points": [np.c_[estimates[:, 0], range(6)]],
                "bars": [[[[low, i], [high, i]] for i, (_, low, high) in enumerate(estimates)]],
                "rows": [f"{a} and {b}" for a, b in ranked],
            }
        ],
        [{"labels": list(ends), "weights": [fits[pair].coef_[0] for pair in ends]}],
        list(map(mistakes, ends)),
        [vote.chart()],
    )
    section.reports(
        n_train=len(train),
        n_test=len(test),
        objective=objective,
        accuracy=matrix,
        test_accuracy_by_pair=dict(zip(titles, below, strict=True)),
        hardest_pair=ranked[0],
        easiest_pair=ranked[-1],
        vote_train_accuracy=trained.accuracy,
        vote_test_accuracy=vote.accuracy,
        classifiers=[vote.classifier(n_parameters)],
    )
    for pair, shown in zip(pairs, section.explorer()["pairs"], strict=True):
        assert_says(
            f"{shown['train']} {shown['test']}", [seen[pair].accuracy, *unseen[pair].estimate]
        )
        assert (shown["wrong"], shown["rows"]) == (
            np.sum(~unseen[pair].right),
            list(worst(pair)[:6]),
        )


def pooled():
    """The 4×4 cells, y, the training and validation rows, and each class's binomial scores."""
    pixels, y = plain.data()
    blocks = np.pad(pixels.reshape(-1, 7, 7), ((0, 0), (0, 1), (0, 1))).reshape(-1, 4, 2, 4, 2)
    cells = 1.0 * (blocks.max(axis=(2, 4)) > 60).reshape(-1, 16)
    train, validation = np.split(np.arange(len(y)), [2 * len(y) // 3])
    kept = plain.independent(cells[train])
    glm = LogisticRegression(alpha=0, solver="newton-cg", tol=1e-10, max_iter=999)
    weights, scores = [], []
    for c in CLASSES:
        glm.fit(cells[train][:, kept], y[train] == c)
        weights.append(plain.in_place(glm.coef_[0], kept, 16))
        scores.append(glm.decision_function(cells[:, kept]))
    return cells, y, train, validation, kept, np.array(weights), np.column_stack(scores)


def test_pooled_glm(audited):
    section = Section(audited, "pooled_glm")
    cells, y, train, validation, kept, weights, scores = pooled()
    design = sm.add_constant(cells[:, kept])
    gaussian = [sm.GLM(1.0 * (y[train] == c), design[train]).fit().params for c in CLASSES]
    guesses = {
        "gaussian": NAMES[(design @ np.transpose(gaussian)).argmax(axis=1)],
        "binomial": NAMES[scores.argmax(axis=1)],
    }
    four = {
        f"{family.title()}, {part} rows": Answers(y[rows], guess[rows], y[train])
        for family, guess in guesses.items()
        for part, rows in (("training", train), ("validation", validation))
    }
    ran_seen, ran, meant_seen, meant = four.values()
    lit = np.array([cells[train][y[train] == c][:, kept].mean(axis=0) for c in CLASSES])
    elsewhere = np.array([cells[train][y[train] != c][:, kept].mean(axis=0) for c in CLASSES])
    n_never = np.sum(lit == 0)
    n_other = np.sum((lit > 0) & ((lit == 1) | np.isin(elsewhere, (0, 1))))
    p = plain.mcnemar(ran.right, meant.right)[2]

    section.says(
        [len(y), len(train), len(validation), 2, 2, 60, 255, 49, 4, 4, 16],
        [meant.accuracy - ran.accuracy, p, *meant.against_baseline],
        [plain.agrees],
        [16 - len(kept), n_never, *[n_other] * int(n_other > 0)],
        [*span(recalls(ran.y, ran.predicted)), *span(recalls(meant.y, meant.predicted))],
        [4, 4, *ran.estimate, *meant.estimate, *meant.balanced],
    )
    assert ("the choice of family matters" in audited.text("pooled_glm")) == (p < 0.05)
    section.has_tables(
        accuracy=plain.accuracy_table(four),
        gaussian_confusion=ran.table(),
        binomial_confusion=meant.table(),
    )
    firsts, labels = [np.argmax(y == c) for c in CLASSES], [[c] for c in CLASSES]
    section.draws(
        [{"labels": labels, "images": x[firsts]} for x in (plain.data()[0] / 255, cells)],
        [
            plain.weight_tiles([plain.in_place(beta[1:], kept, 16) for beta in gaussian]),
            plain.weight_tiles(weights),
        ],
        [ran.chart(), meant.chart()],
    )
    section.reports(
        n_train=len(train),
        n_validation=len(validation),
        block_size=2,
        pooled_train_rows=len(train),
        n_cells=16,
        n_dropped_cells=16 - len(kept),
        n_never_lit=n_never,
        **{
            family: {
                "train_accuracy": seen.accuracy,
                "validation_accuracy": unseen.accuracy,
                "validation_confusion": unseen.counts,
            }
            for family, seen, unseen in (
                ("gaussian", ran_seen, ran),
                ("binomial", meant_seen, meant),
            )
        },
        classifiers=[answers.classifier(4 * (len(kept) + 1)) for answers in (ran, meant)],
    )


def test_one_layer_network(audited):
    section = Section(audited, "one_layer_network")
    cells, y, train, validation, *_, glm = pooled()
    targets, weights, biases, stages = y[:, None] == NAMES, np.zeros((4, 16)), np.zeros(4), {}
    for epoch in 1, 2, 3, 4:
        for row in train:
            step = 0.01 * (targets[row] - expit(weights @ cells[row] + biases))
            weights, biases = weights + np.outer(step, cells[row]), biases + step
        stages[epoch] = weights, biases
    scores = [cells @ stages[epoch][0].T + stages[epoch][1] for epoch in (1, 2, 4)] + [glm]
    loss = [np.logaddexp(0, np.where(targets, -s, s))[train].sum(axis=1).mean() for s in scores]
    guesses = [NAMES[s.argmax(axis=1)] for s in scores]
    answers = [Answers(y[validation], guess[validation], y[train]) for guess in guesses]
    (first, _, last, goal), seen = answers, Answers(y[train], guesses[0][train], y[train])
    weights, biases = stages[1]
    closed = [(loss[0] - loss[2]) / (loss[0] - loss[3])] * int(loss[2] >= 1.1 * loss[3])

    section.says(
        [np.mean(weights < 0), *[0] * int(np.mean(weights < 0) > 0.5)],
        [
            1,
            0.01,
            seen.accuracy,
            len(train),
            *first.estimate,
            len(validation),
            *span(recalls(first.y, first.predicted)),
            *first.against_baseline,
        ],
        [loss[3], loss[0], loss[2], last.accuracy - goal.accuracy, *closed],
        [1, 0.01, *first.estimate, *first.balanced, 4, last.accuracy, goal.accuracy],
    )
    section.has_tables(
        validation_confusion=first.table(),
        epochs={"Epochs": ["1", "2", "4", "Binomial GLM"], "Training loss": loss}
        | plain.accuracy_columns(answers, "Validation accuracy")
        | {"Agrees with GLM (%)": [100 * np.mean(a.predicted == goal.predicted) for a in answers]},
    )
    accuracy = [a.accuracy for a in answers]
    diagram = {
        "points": bool,
        "bars": bool,
        "texts": lambda t: {"16 cells", "4 sigmoid units"} < set(t),
    }
    section.draws(
        [diagram],
        [plain.weight_tiles(weights)],
        [seen.chart(), first.chart()],
        [{"lines": [np.c_[[1, 2, 4], v[:3]], plain.level(v[3])]} for v in (loss, accuracy)],
    )
    section.reports(
        n_train=len(train),
        n_validation=len(validation),
        block_size=2,
        pooled_train_rows=len(train),
        train_accuracy=seen.accuracy,
        validation_accuracy=first.accuracy,
        validation_confusion=first.counts,
        biases=biases,
        train_loss_by_epoch=dict(zip("124", loss, strict=False)),
        binomial_train_loss=loss[3],
        classifiers=[first.classifier(np.count_nonzero(weights) + 4)],
    )
