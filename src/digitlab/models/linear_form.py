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
    scores = np.column_stack([part.decision_function(probes) for part in parts])
    classes, weights, biases = model.classes_, (scores[1:] - scores[0]).T, scores[0]

    if is_vote:
        copy: LinearClassifier = PairwiseClassifier.from_weights(classes, weights, biases)
        return copy if _agree(copy, model, "decision_function", X) else None
    if len(weights) == 1:  # of two classes, scikit-learn scores only the second
        weights, biases = np.vstack([-weights, weights]), np.append(-biases, biases)
    copy = LinearClassifier.from_weights(classes, weights, biases)
    if not _agree(copy, model, "decision_function", X):
        return None
    halved = 2 if len(classes) == 2 else 1
    softmax = LogisticClassifier.from_weights(classes, weights / halved, biases / halved)
    has_softmax = hasattr(model, "predict_proba") and _agree(softmax, model, "predict_proba", X)
    return softmax if has_softmax else copy


def _agree(ours: LinearClassifier, theirs: Any, method: str, X: Any) -> bool:
    a: Array = getattr(ours, method)(X)
    b: Array = getattr(theirs, method)(X)
    same_answers = a.shape == b.shape and np.array_equal(ours.predict(X), theirs.predict(X))
    return same_answers and np.allclose(a, b, atol=1e-6)
