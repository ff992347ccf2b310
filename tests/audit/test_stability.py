"""The stability section."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from audit import plain
from audit.plain import CLASSES, SEED, Answers, logistic, span
from audit.reading import Section

NAMES = np.array(CLASSES)


def test_stability(audited):
    section, seeds = Section(audited, "stability"), [SEED, SEED + 1, SEED + 2]
    seen, unseen, by_pair, kept = [], [], [], np.zeros((3, 4, 49), bool)
    for i, seed in enumerate(seeds):
        X, y, train, test = plain.halves(seed)
        for j, c in enumerate(CLASSES):
            path = plain.elimination(X[train], y[train] == c)
            kept[i, j, plain.stop(path)[0]] = True
            says = plain.fitted(path[0][1], X, path[0][0]) > 0
            seen.append(np.mean((says == (y == c))[train]))
            unseen.append(Answers(y[test] == c, says[test], y[train] == c))
        by_pair.append({})
        for pair in combinations(CLASSES, 2):
            own, held_out = (rows[np.isin(y[rows], pair)] for rows in (train, test))
            guess = logistic(X[own], y[own]).predict(X[held_out])
            by_pair[i][pair] = Answers(y[held_out], guess, y[own])
    accuracy = np.reshape([a.accuracy for a in unseen], (3, 4))
    n_kept, always, share = kept.sum(axis=2), kept.all(axis=0).sum(axis=1), kept.mean(axis=0)
    steady = always / n_kept.mean(axis=0)
    hardest = sorted(by_pair[0], key=lambda pair: by_pair[0][pair].accuracy)[:5]
    pairs = np.array([[split[pair].accuracy for pair in hardest] for split in by_pair])
    times = np.bincount(pairs.argmin(axis=1), minlength=5)
    worst = pd.Series(NAMES[accuracy.argmin(axis=1)]).value_counts()
    agreement = np.mean([stats.spearmanr(a, b)[0] for a, b in combinations(accuracy, 2)])
    wobble = np.mean(n_kept.std(axis=0, ddof=1) / n_kept.mean(axis=0))
    pixels = [wobble, 3, *span(steady), always.sum() / n_kept.mean(axis=0).sum()]
    leader = hardest[times.argmax()]
    ranking = leader if times.max() == 3 else [np.count_nonzero(times), *leader, times.max(), 3]

    section.says(
        [
            3,
            SEED,
            SEED + 2,
            100 * np.ptp(accuracy, axis=0).max(),
            100 * np.ptp(accuracy.mean(axis=0)),
            agreement,
            *(value for item in worst.items() for value in item),
        ],
        [0.05],
        pixels,
        ranking,
        [*pixels, *ranking],
    )

    def means(answers):
        columns = plain.accuracy_columns(answers, "Test")
        wanted = "Test (%)", "Baseline (%)", "Balanced (%)"
        return {key: pd.DataFrame(columns[key].reshape(3, -1)).mean() for key in wanted}

    def by_class(values):
        return dict(zip(CLASSES, np.transpose(values), strict=True))

    titles = [f"{a} and {b}" for a, b in hardest]
    section.has_tables(
        test_accuracy={"seed": seeds} | by_class(accuracy),
        mean_accuracy={"Class": CLASSES} | means(unseen),
        n_kept={"seed": seeds} | by_class(n_kept),
        share_kept={"pixel": np.arange(49)} | by_class(share.T),
        by_class={
            "Class": CLASSES,
            "Fewest kept": n_kept.min(axis=0),
            "Most kept": n_kept.max(axis=0),
            "Kept in any split": kept.any(axis=0).sum(axis=1),
            "Kept in every split": always,
            "Share of a split’s pixels (%)": 100 * steady,
        },
        pairs={"seed": seeds} | dict(zip(titles, pairs.T, strict=True)),
        hardest_pairs={"Pair": titles, "Splits in which it is hardest": times}
        | means([split[pair] for split in by_pair for pair in hardest]),
    )

    def strips(values):
        return {"points": [np.c_[values[:, j], [j] * 3] for j in range(4)], "rows": CLASSES}

    section.draws(
        [strips(accuracy)],
        [strips(n_kept)],
        [{"labels": [[c] for c in CLASSES], "images": share}],
        [
            {
                "lines": [np.c_[np.add(seeds, 0.14 * (i - 2)), pairs[:, i]] for i in range(5)],
                "legend": titles,
            }
        ],
    )
    section.reports(
        n_train=len(train),
        n_test=len(test),
        seeds=seeds,
        classes=CLASSES,
        n_kept=n_kept,
        n_kept_in_every_split=always,
        share_kept_in_every_split=pixels[-1],
        mean_test_accuracy=accuracy.mean(axis=1),
        test_accuracy_by_pair=[dict(zip(titles, values, strict=True)) for values in pairs],
        train_accuracy=np.reshape(seen, (3, 4)),
        test_accuracy=accuracy,
        true_negatives=np.reshape([a.counts[0, 0] for a in unseen], (3, 4)),
        true_positives=np.reshape([a.counts[1, 1] for a in unseen], (3, 4)),
    )
