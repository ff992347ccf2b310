"""Any scikit-learn classifier as plain weights, if that is all there is to it."""

from typing import Any

import numpy as np
from sklearn.multiclass import OneVsOneClassifier

from digitlab.models.linear import LinearClassifier
from digitlab.models.logistic import LogisticClassifier, PairwiseClassifier
from digitlab.models.pixels import Array


def linear_form(model: Any, X: Any) -> LinearClassifier | None:
    """One of our classifiers that gives the same scores and answers on X, or None.

    It has probabilities only if those are the same too.
    """
    if isinstance(model, LinearClassifier):
        return model
    is_vote = isinstance(model, OneVsOneClassifier)
    parts = model.estimators_ if is_vote else [model]
    if not hasattr(parts[0], "decision_function"):
        return None
    # A weight is what lighting one column adds to the score of a blank row.
    probes = np.vstack([np.zeros(X.shape[1]), np.eye(X.shape[1])])
    scores = _scores(parts, probes)
    classes, weights, biases = model.classes_, (scores[1:] - scores[0]).T, scores[0]

    if is_vote:
        copy: LinearClassifier = PairwiseClassifier.from_weights(classes, weights, biases)
    elif len(weights) == 1:  # of two classes, scikit-learn scores only the second
        weights, biases = np.vstack([-weights, weights]), np.append(-biases, biases)
        copy = LinearClassifier.from_weights(classes, weights, biases)
    elif len(weights) == len(classes):
        copy = LinearClassifier.from_weights(classes, weights, biases)
    else:
        return None

    on_rows = _scores(parts, X)
    same_scores = np.allclose(copy.scores(X)[:, -on_rows.shape[1] :], on_rows, atol=1e-6)
    if not same_scores or not np.array_equal(copy.predict(X), model.predict(X)):
        return None
    if hasattr(model, "predict_proba"):
        halved = 2 if len(classes) == 2 else 1
        softmax = LogisticClassifier.from_weights(classes, weights / halved, biases / halved)
        if np.allclose(softmax.predict_proba(X), model.predict_proba(X), atol=1e-6):
            return softmax
    return copy


def _scores(parts: list[Any], X: Any) -> Array:
    return np.column_stack([part.decision_function(X) for part in parts])
