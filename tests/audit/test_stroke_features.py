"""The stroke features section, and the features themselves."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import ndimage
from scipy.special import log_softmax, softmax
from sklearn.decomposition import PCA

from audit import plain
from audit.plain import CLASSES, SEED, Answers
from audit.reading import Section
from digitlab import Deskew, PairDetector, StrokeFeatures, load_images

NAMES = np.array(CLASSES)


def ridge_scores(features, y, train, ridges):
    """For each ridge, the scores of every row: leave-one-out for the training rows."""
    x, targets = features - features[train].mean(axis=0), 2.0 * (y[train, None] == NAMES) - 1
    u, s, vt = np.linalg.svd(x[train], full_matrices=False)
    for ridge in ridges:
        scores = x @ (vt.T * (s / (s**2 + ridge)) @ (u.T @ targets)) + targets.mean(axis=0)
        leverage = 1 / len(train) + u**2 @ (s**2 / (s**2 + ridge))
        scores[train] = targets - (targets - scores[train]) / (1 - leverage[:, None])
        yield scores


def test_stroke_features(audited):
    section, (X, y, train, test) = Section(audited, "stroke_features"), plain.halves()
    upright = Deskew().fit_transform(load_images(audited.root / "a.npz", pixel_range="0..255").X)
    strokes, features = StrokeFeatures().fit(upright[train]), np.empty((len(y), 1667))
    features[train], features[test] = (strokes.transform(upright[rows]) for rows in (train, test))
    upright, ridges = np.asarray(upright), np.logspace(3, -2, 6)
    errors = []
    for step in upright, features[:, :392], features:
        scores = list(ridge_scores(step, y, train, ridges))
        errors.append([np.mean(NAMES[s.argmax(axis=1)][train] != y[train]) for s in scores])
    best, least = np.argmin(errors[2]), np.min(errors, axis=1)
    scores, is_own = scores[best], y[:, None] == NAMES
    guess, margin = (
        NAMES[scores.argmax(axis=1)],
        scores[is_own] - np.where(is_own, -9e9, scores).max(axis=1),
    )
    answers, order = Answers(y[test], guess[test], y[train]), np.argsort(margin)
    error = plain.estimate(~answers.right)
    helps = errors[2][-1] > least[2] + np.sqrt(least[2] * (1 - least[2]) / len(train))

    images = load_images(audited.root / "a.npz", pixel_range="0..255")
    sample, usual = images[train].sample(2000, SEED).rows, images[test].sample(1000, SEED).rows
    pca = PCA(svd_solver="full")
    components, spread = pca.fit_transform(features[sample, :392]), pca.explained_variance_ratio_
    along = sample[
        components[:, :2].argsort(axis=0)[np.linspace(0, len(sample) - 1, 8).astype(int)]
    ]
    varied = sample[features[sample, :392].reshape(-1, 8, 49).sum(axis=2).min(axis=1).argmax()]

    doubted = (len(train) * is_own[train] + 1 / 4) / (len(train) + 1)
    tried = np.geomspace(0.05, 2, 4000)
    losses = [-np.sum(doubted * log_softmax(scores[train] / T, axis=1)) for T in tried]
    temperature = tried[np.argmin(losses)]
    stated = [softmax(scores[test] / T, axis=1).max(axis=1).mean() for T in (1, temperature)]

    mean = features[train].mean(axis=0)
    x = features[train] - mean
    inverse = np.linalg.inv(x.T @ x + ridges[best] * np.eye(1667))
    beta, shares = inverse @ x.T @ (2.0 * is_own[train] - 1), 2 * is_own[train].mean(axis=0) - 1
    nonsense = (
        np.maximum(upright[usual], upright[np.roll(usual, 1)]),
        np.random.default_rng(SEED).permuted(upright[usual], axis=1),
    )
    kinds = [features[usual] - mean, *(strokes.transform(made) - mean for made in nonsense)]
    h, *leverage = (1 / len(train) + np.sum(z @ inverse * z, axis=1) for z in [x, *kinds])
    limit, strangest = np.quantile(h / (1 - h), 0.995), np.argsort(-leverage[0])[:8]
    sure = [softmax((z @ beta + shares) / temperature, axis=1).max(axis=1).mean() for z in kinds]

    detector = PairDetector(0.005, SEED).fit(X[images[train].sample(15_000, SEED).rows])
    touching = detector.make_pairs(X[usual])
    z = strokes.transform(Deskew().fit_transform(touching)) - mean
    is_far = np.array([leverage[0], 1 / len(train) + np.sum(z @ inverse * z, axis=1)]) > limit
    is_pair = np.array([detector.predict(X[usual]), detector.predict(touching)])

    section.says(
        [392],
        [spread[:2].sum(), 50, spread[:50].sum()],
        [ridges[best], least[2], *[errors[2][-1]] * int(helps)],
        [*least, 1667],
        [np.sum(~answers.right), len(test), *error, *answers.against_baseline],
        [1, stated[0], answers.accuracy, temperature, stated[1]],
        [1000],
        [np.sum(margin < 0), len(y)],
        [limit, len(usual), np.median(leverage[0])],
        [len(y), len(train)],
        [*error, *answers.balanced],
    )
    steps, top = ["Pixels", "Directions, blurred", "With their products"], order[:1000]
    section.has_tables(
        ridges={"ridge": ridges, "leave-one-out error": errors[2]},
        by_step={
            "Step": steps,
            "Features": [49, 392, 1667],
            "Leave-one-out error (%)": 100 * least,
        },
        test_confusion=answers.table(),
        unfamiliar={
            "Images": ["Test images", "Two laid over each other", "Pixels shuffled"],
            "Unfamiliar (%)": 100 * np.mean(np.array(leverage) > limit, axis=1),
            "Probability of the answer (%)": 100 * np.array(sure),
        },
        touching={
            "Images": ["Test images", "Pairs of them"],
            "Unfamiliar (%)": 100 * is_far.mean(axis=1),
            "Taken for a pair (%)": 100 * is_pair.mean(axis=1),
            "Either (%)": 100 * (is_far | is_pair).mean(axis=1),
        },
        suspect_labels={
            "row": top,
            "label": y[top],
            "suggested": guess[top],
            "margin": margin[top],
        },
    )
    planes, worst = features[varied, :392].reshape(8, 49), order[np.isin(order, test)][:16]
    section.draws(
        [
            {"labels": [[y[varied], varied]], "images": upright[[varied]]},
            {"labels": [[]] * 8, "images": planes / planes.max()},
        ],
        [{"labels": [[y[row], row] for row in rows], "images": upright[rows]} for rows in along.T],
        [{"lines": [np.c_[ridges, errors[2]][::-1], plain.upright(ridges[best])]}],
        [answers.chart()],
        [{"labels": [["wrong", y[row], guess[row], row] for row in worst], "images": X[worst]}],
        [{"labels": [[y[row], guess[row], row] for row in top[:24]], "images": X[top[:24]]}],
        [
            {
                "labels": [[y[usual[i]], leverage[0][i], usual[i]] for i in strangest],
                "images": X[usual[strangest]],
            }
        ],
        [{"labels": [[]] * 8, "images": touching[:8]}],
    )
    section.reports(
        n_train=len(train),
        n_test=len(test),
        ridge=ridges[best],
        n_features=1667,
        leave_one_out_error=dict(zip(["Pixels, deskewed", *steps[1:]], least, strict=True)),
        test_accuracy=answers.accuracy,
        test_confusion=answers.counts,
        n_disputed=np.sum(margin < 0),
        classifiers=[answers.classifier(4 + 4 * np.count_nonzero(np.ptp(features[train], axis=0)))],
    )


def test_the_stroke_features_themselves(mnist):
    X, centres = np.asarray(mnist.X[:200]), 4 * np.arange(7) + 1.5
    blur = np.exp(-0.5 * ((centres[:, None] - np.arange(28)) / 2) ** 2)
    roots = []
    for image in X.reshape(-1, 28, 28):
        up, right = (
            -ndimage.sobel(image, 0, mode="constant"),
            ndimage.sobel(image, 1, mode="constant"),
        )
        angle, length = np.arctan2(up, right), np.hypot(up, right)
        planes = []
        for direction in np.arange(8) * np.pi / 4:
            off = np.abs((angle - direction + np.pi) % (2 * np.pi) - np.pi)
            planes.append(
                blur @ (length * np.sin(np.pi / 4 - off).clip(0) * (off < np.pi / 4)) @ blur.T
            )
        roots.append(np.sqrt(np.ravel(planes) / np.sum(planes)))
    pca = PCA(5, svd_solver="full").fit(roots)
    z = pca.transform(roots) / pca.explained_variance_**0.25
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    products = np.column_stack([z[:, a] * z[:, b] for a in range(5) for b in range(a, 5)])

    ours = StrokeFeatures(5).fit_transform(X)
    assert_allclose(ours[:, :392], roots / np.max(roots), atol=0.003)
    inside = np.abs(products) < 0.2  # the others overflow their byte. A component's sign is free.
    assert_allclose(
        np.abs(255 * ours[:, 392:] - 128)[inside], 600 * np.abs(products)[inside], atol=0.6
    )
