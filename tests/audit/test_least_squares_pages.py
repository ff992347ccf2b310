"""The three sections that use k."""

import re

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics

from audit import plain
from audit.plain import CLASSES, SEED, Answers, K, estimate, fitted, in_place, ols, span
from audit.reading import Section, assert_says

SIDES = [f"not {K}", K]


def test_binary_ols(audited):
    section, (X, y, train, test) = Section(audited, "binary_ols"), plain.halves()
    kept, lit = plain.independent(X[train]), np.count_nonzero(X[train], axis=0)
    fits = {c: ols(X[train], y[train] == c, kept) for c in CLASSES}
    scores = {c: fitted(fit, X, kept) for c, fit in fits.items()}
    seen, unseen = (
        {c: Answers(y[rows] == c, scores[c][rows] > 0, y[train] == c) for c in CLASSES}
        for rows in (train, test)
    )
    fit, score, is_k, ours = fits[K], scores[K], y == K, unseen[K]
    beta, error, t, p = (
        in_place(v[1:], kept) for v in (fit.params, fit.bse, fit.tvalues, fit.pvalues)
    )
    (tn, fp), (fn, tp) = ours.counts
    recall, precision = tp / (tp + fn), tp / (tp + fp)
    auc = metrics.roc_auc_score(is_k[test], score[test])
    argmax = Answers(y[test], pd.DataFrame(scores).idxmax(axis=1)[test].to_numpy(), y[train])

    biggest, surest = np.nanargmax(np.abs(beta)), np.nanargmax(np.abs(t))
    n_bonferroni = np.sum(p <= 0.05 / len(kept))
    shuffled = pd.Series(test).sample(frac=1, random_state=SEED).to_numpy()
    shown = np.r_[shuffled[is_k[shuffled]][:8], shuffled[~is_k[shuffled]][:8]]
    by_score = test[np.argsort(score[test])]
    missed = by_score[is_k[by_score] & (score[by_score] <= 0)]
    claimed = by_score[~is_k[by_score] & (score[by_score] > 0)][::-1]
    accuracy = [unseen[c].accuracy for c in CLASSES]
    by_class = np.array([unseen[c].counts.ravel() for c in CLASSES]).T
    class_recall = by_class[3] / (by_class[2] + by_class[3])
    mistakes = argmax.counts * (1 - np.eye(4))
    commonest = np.array(CLASSES)[
        np.c_[np.unravel_index(np.argsort(-mistakes.ravel())[:2], (4, 4))]
    ]
    n_blank = np.sum(lit == 0)

    section.says(
        [len(train), len(test), 49, n_blank, 49 - n_blank - len(kept), len(kept), len(kept) + 1],
        [plain.agrees],
        [K],
        [
            beta[biggest],
            lit[biggest],
            t[biggest],
            *([0] * int(p[biggest] > 0.05)),
            *divmod(surest, 7),
            t[surest],
            K,
            0.05,
            np.sum(p <= 0.05),
            len(kept),
            n_bonferroni,
        ],
        [K],
        [K],
        [*ours.estimate, ours.accuracy - seen[K].accuracy, seen[K].accuracy],
        [*ours.against_baseline, recall, precision],
        [K],
        [auc, K, metrics.average_precision_score(is_k[test], score[test]), is_k[test].mean()],
        [K],
        [fn, K, fp, pd.Series(y[claimed]).mode()[0]],
        [*span(accuracy), np.mean(accuracy), *span(class_recall)],
        [*argmax.estimate, *commonest.ravel(), *argmax.against_baseline],
        [K, *ours.estimate, ours.accuracy - ours.baseline[0], "no", recall, K, *ours.balanced],
    )

    columns = {"Training (%)": [100 * seen[c].accuracy for c in CLASSES]}
    columns |= plain.accuracy_columns(unseen.values(), "Test") | {"Recall (%)": 100 * class_recall}
    columns |= dict(zip(["TN", "FP", "FN", "TP"], by_class, strict=True))
    no_mean = "Low (%)", "High (%)", "TN", "FP", "FN", "TP"
    section.has_tables(
        coefficients={"pixel": np.arange(49), "beta": beta, "error": error, "t": t, "p": p}
        | {"model": beta},
        test_confusion=ours.table(SIDES),
        by_class={"Class": [*CLASSES, "Mean of all"]}
        | {
            key: np.append(v, np.nan if key in no_mean else np.mean(v))
            for key, v in columns.items()
        },
        argmax_confusion=argmax.table(),
    )

    def examples(rows, notes):
        wrong = (score[rows] > 0) != is_k[rows]
        labels = [
            ["wrong"] * int(w) + [y[r], n, r] for r, n, w in zip(rows, notes, wrong, strict=True)
        ]
        return {"labels": labels, "images": X[rows]}

    false_rate, true_rate, _ = metrics.roc_curve(is_k[test], score[test])
    precisions, recalls, _ = metrics.precision_recall_curve(is_k[test], score[test])
    section.draws(
        [{"grids": [beta.reshape(7, 7)]}, {"grids": [t.reshape(7, 7)]}],
        [examples(shown, np.sign(score[shown]))],
        [seen[K].chart(SIDES), ours.chart(SIDES)],
        [
            {
                "lines": [np.c_[false_rate, true_rate], [[fp / (fp + tn), recall]]],
                "axes": ("False positive rate", "Recall"),
            },
            {
                "lines": [
                    np.c_[recalls, precisions],
                    [[recall, precision]],
                    plain.level(is_k[test].mean()),
                ],
                "axes": ("Recall", "Precision"),
            },
        ],
        [examples(rows[:8], score[rows[:8]]) for rows in (missed, claimed)],
        [
            plain.weight_tiles([in_place(getattr(f, values)[1:], kept) for f in fits.values()])
            for values in ("params", "tvalues")
        ],
        [argmax.chart()],
    )
    section.reports(
        k=K,
        n_train=len(train),
        n_test=len(test),
        rank=len(kept) + 1,
        aliased_pixels=np.setdiff1d(np.flatnonzero(lit), kept),
        intercept=fit.params[0],
        coefficients=beta,
        p_values=p,
        n_significant_bonferroni=n_bonferroni,
        train_confusion=seen[K].counts,
        test_confusion=ours.counts,
        train_accuracy=seen[K].accuracy,
        test_accuracy=ours.accuracy,
        baseline_answer=False,
        baseline_accuracy=ours.baseline[0],
        test_balanced_accuracy=ours.balanced[0],
        test_recall=recall,
        test_precision=precision,
        test_auc=auc,
        test_accuracy_by_digit=accuracy,
        mean_test_accuracy=np.mean(accuracy),
        argmax_test_accuracy=argmax.accuracy,
        classifiers=[argmax.classifier(4 * (len(kept) + 1))],
    )


def scatter(x, y, line, labelled, more_lines=()):
    """The dots are real rows, and leave none far from a dot."""
    points, known = np.c_[x, y], ~np.isnan(x + y)

    def are_the_rows(dots):
        gaps = np.abs(points[known, None] - dots) / np.ptp(points[known], axis=0)
        return (
            gaps.max(axis=2).min(axis=0).max() < 1e-6 and gaps.max(axis=2).min(axis=1).max() < 0.01
        )

    return {"points": [are_the_rows], "lines": [line, *more_lines, points[labelled]]}


def smoother(x, y):
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    curve = sm.nonparametric.lowess(y, x, 1.5 / np.sqrt(len(x)), 0)
    return lambda line: np.median(np.abs(np.interp(line[:, 0], *curve.T) - line[:, 1])) < 0.01


def test_diagnostics(audited):
    section, (X, y, train, test) = Section(audited, "diagnostics"), plain.halves()
    kept, lit = plain.independent(X[train]), np.count_nonzero(X[train], axis=0)
    fit, rank = ols(X[train], y[train] == K, kept), len(kept) + 1
    e, mean, s, h = (
        fit.resid,
        fit.fittedvalues,
        np.sqrt(fit.scale),
        fit.get_influence().hat_matrix_diag,
    )
    alone = h > 1 - 1e-8
    r = e / s / np.sqrt(np.where(alone, np.nan, 1 - h))
    cook = r**2 / rank * h / np.where(alone, np.nan, 1 - h)
    top, extreme = np.argsort(-cook)[:8], np.argsort(-np.abs(r))[:3]
    bp, bp_p, *_ = sm.stats.het_breuschpagan(e, fit.model.exog)
    jb, jb_p = stats.jarque_bera(e)
    bend = max(pd.Series(e).groupby(pd.qcut(mean, 20)).mean(), key=abs)
    n_strong = np.sum(cook > 0.5)
    assert alone.any()
    left_out = []
    for row in top:
        others = np.delete(train, row)
        refit = ols(X[others], y[others] == K, kept)
        left_out.append(fit.model.endog[row] - fitted(refit, X[train], kept)[row])

    section.says(
        [K, rank, len(train), s, 0],
        [plain.agrees],
        [K],
        [0, bend, abs(bend) / s, np.mean(np.abs(mean[~alone]) > 1) * np.mean(~alone), -1, 1],
        [
            stats.skew(e),
            stats.kurtosis(e, fisher=False),
            jb,
            jb_p,
            np.mean(np.abs(r[~alone]) > 3),
            3,
            2 * stats.norm.sf(3),
        ],
        [bp, rank - 1, bp_p],
        [0.5],
        [
            *[n_strong] * int(n_strong > 0),
            train[top[0]],
            cook[top[0]],
            h[top[0]],
            rank / len(train),
            e[top[0]],
            abs(left_out[0]),
        ],
        [alone.sum()],
        [K, jb_p, bp_p, 0.5, n_strong, alone.sum()],
    )
    section.has_tables(
        influential_rows={
            "Row": train[top],
            "Class": y[train[top]],
            "Residual": e[top],
            "If left out": left_out,
            "Standardised": r[top],
            "Leverage": h[top],
            "Cook’s distance": cook[top],
            "Rarest pixel": [lit[X[row] > 0].min() for row in train[top]],
        }
    )

    normal = stats.norm.ppf((stats.rankdata(r, nan_policy="omit") - 0.5) / np.sum(~alone))
    root, quartiles = np.sqrt(np.abs(r)), np.nanquantile(r, [0.25, 0.75])

    def through_quartiles(line):
        return np.allclose(np.interp(stats.norm.ppf([0.25, 0.75]), *line.T), quartiles)

    def contour(distance):
        return lambda line: np.allclose(
            line[:, 1] ** 2 / rank * line[:, 0] / (1 - line[:, 0]), distance
        )

    def examples(rows):
        return {"labels": [[y[row], row] for row in rows], "images": X[rows]}

    past = [np.c_[h, r][cook > 0.5]] * int(n_strong > 0)
    contours = [*map(contour, (0.5, 0.5, 1, 1)), *past]
    section.draws(
        [scatter(mean, e, smoother(mean, e), np.argsort(-np.abs(e))[:3])],
        [scatter(normal, r, through_quartiles, extreme) | {"texts": train[extreme].astype(str)}],
        [scatter(mean, root, smoother(mean, root), extreme)],
        [scatter(h, r, smoother(h, r), top[:3], contours) | {"texts": train[top[:3]].astype(str)}],
        [examples(train[top])],
        [examples(train[alone])],
    )
    section.reports(
        k=K,
        n_train=len(train),
        n_test=len(test),
        residual_sd=s,
        verdicts={"mean": "not linear", "errors": "not normal", "variance": "not constant"},
        n_influential=n_strong,
        n_leverage_one=alone.sum(),
        leverage_one_rows=np.sort(train[alone]),
        top_cook_rows=train[top[:5]],
        top_cook_distances=cook[top[:5]],
        breusch_pagan=bp,
        breusch_pagan_p=bp_p,
        jarque_bera=jb,
        jarque_bera_p=jb_p,
    )


def test_backward_selection(audited):
    section, (X, y, train, test) = Section(audited, "backward_selection"), plain.halves()
    is_k = y == K
    path = plain.elimination(X[train], is_k[train])
    (everything, full), (kept, reduced) = path[0], plain.stop(path)
    sizes = np.array([len(columns) for columns, _ in path])

    def answers(step, rows):
        return Answers(is_k[rows], fitted(step[1], X[rows], step[0]) > 0, is_k[train])

    four = {
        f"{model}, {part} rows": answers(step, rows)
        for part, rows in (("training", train), ("test", test))
        for model, step in (("Full", path[0]), ("Reduced", (kept, reduced)))
    }
    _, trained, before, after = four.values()
    along = [answers(step, test) for step in path]
    accuracy = np.array([a.accuracy for a in along])
    # R counts the variance as a parameter, and statsmodels does not.
    aic, bic = np.array([[fit.aic + 2, fit.bic + np.log(len(train))] for _, fit in path]).T
    levels = [0.001, 0.01, 0.05, 0.1, 0.2]
    n_kept = [len(plain.stop(path, alpha)[0]) for alpha in levels]
    robust = reduced.get_robustcov_results("HC3", use_t=True).pvalues[1:]
    retest = ols(X[test], is_k[test], kept).pvalues[1:]
    rng = np.random.default_rng(SEED)
    shuffles = (plain.elimination(X[train], rng.permutation(is_k[train])) for _ in range(5))
    by_chance = [len(plain.stop(shuffle)[0]) for shuffle in shuffles]
    paired = plain.mcnemar(before.right, after.right)
    n_significant, n_full = np.sum(full.pvalues[1:] <= 0.05), len(everything)

    sample = np.concatenate([train[y[train] == c][:125] for c in CLASSES])
    varied = np.sort(np.argsort(-X[sample].var(axis=0))[:20])
    section.says(
        [K, 0.05, n_full - len(kept), n_full, len(kept), n_significant],
        [len(plain.stop(plain.elimination(X[sample][:, varied], is_k[sample]))[0]), 20],
        [K],
        [10, path[-11][1].rsquared, reduced.rsquared],
        [K],
        [K],
        [after.accuracy - before.accuracy, *paired, *after.against_baseline],
        [
            sizes[aic.argmin()],
            sizes[bic.argmin()],
            accuracy[-1],
            sizes[accuracy >= before.accuracy - 0.005].min(),
        ],
        [np.sum(robust <= 0.05), len(kept), np.sum(retest <= 0.05), np.mean(by_chance), *by_chance],
        [K, 0.05, len(kept), n_full, before.accuracy, *after.estimate, *after.balanced],
    )
    text = audited.text("backward_selection")
    assert "the very same" in text
    assert ("the test finds no difference" in text) == (paired[2] >= 0.05)
    [summary] = (o.data["text/html"] for o in section.outputs if "simpletable" in str(o.data))
    lines = re.findall(r"<th>row (.*?)</th>\s*<td>(.*?)</td>\s*<td>(.*?)</td>", summary)
    last, small = path[-11]
    expected = np.c_[*np.divmod(last, 7), small.params[1:], small.bse[1:]]
    assert_says(" ".join(np.ravel(lines)), expected.ravel())

    stops = np.array([along[n_full - n].estimate for n in n_kept]).T * 100
    section.has_tables(
        accuracy=plain.accuracy_table(four),
        path={"pixels": sizes, "test accuracy": accuracy, "AIC": aic, "BIC": bic},
        by_alpha={"α": levels, "Pixels kept": n_kept}
        | dict(zip(["Test accuracy (%)", "Low (%)", "High (%)"], stops, strict=True)),
        coefficients={
            "Pixel": ["Intercept", *map(str, kept)],
            "Coefficient": reduced.params,
            "Standard error": reduced.bse,
            "t": reduced.tvalues,
            "p-value": reduced.pvalues,
            "HC3 p-value": np.append(np.nan, robust),
            "Test rows’ p-value": np.append(np.nan, retest),
        },
    )
    charts = [a.chart(SIDES) for a in four.values()]
    excess = [np.c_[sizes, 1 + criterion - criterion.min()] for criterion in (aic, bic)]
    section.draws(
        [
            {"grids": [in_place(fit.params[1:], columns).reshape(7, 7)]}
            for columns, fit in (path[0], (kept, reduced))
        ],
        charts[:2],
        charts[2:],
        [
            {"lines": [np.c_[sizes, accuracy], plain.upright(len(kept))]},
            {
                "lines": [*excess, plain.upright(len(kept))],
                "legend": lambda key: key[:2] == ["AIC", "BIC"],
            },
        ],
        [
            {
                "labels": [[], [], []],
                "images": [
                    in_place(p, kept) <= 0.05 for p in (reduced.pvalues[1:], robust, retest)
                ],
            }
        ],
    )
    removed = [columns[fit.pvalues[1:].argmax()] for columns, fit in path[:-1]]
    section.reports(
        k=K,
        n_train=len(train),
        n_test=len(test),
        n_kept=len(kept),
        kept_pixels=kept,
        removal_order=removed,
        train_confusion=trained.counts,
        test_confusion=after.counts,
        mcnemar_p=paired[2],
        n_significant_at_start=n_significant,
        n_significant_hc3=np.sum(robust <= 0.05),
        n_significant_on_test=np.sum(retest <= 0.05),
        n_kept_on_shuffled_labels=by_chance,
        n_kept_by_bic=sizes[bic.argmin()],
        n_kept_by_alpha=[{"alpha": a, "n_kept": n} for a, n in zip(levels, n_kept, strict=True)],
    )
    walk = section.explorer()
    assert (walk["removed"], walk["stop"]) == (removed, n_full - len(kept))
    assert_says(" ".join(walk["accuracy"]), [value for a in along for value in estimate(a.right)])
    assert_says(" ".join(walk["largestP"][:-1]), [max(fit.pvalues[1:]) for _, fit in path[:-1]])
