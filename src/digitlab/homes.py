"""The module of each public name."""

# Each name is imported on first use, so that the command starts without scikit-learn.
HOMES = {
    "BackwardElimination": "models.selection",
    "BinomialGLM": "models.binomial",
    "BlockPool": "models.transformers",
    "Deskew": "models.transformers",
    "LeastSquaresClassifier": "models.least_squares",
    "LogisticClassifier": "models.logistic",
    "PairDetector": "handwriting.pairs",
    "PairwiseClassifier": "models.logistic",
    "StrokeFeatures": "models.strokes",
    "label_images": "predict.labelling",
    "load_images": "data.loading",
    "load_model": "predict.saved",
    "scored": "models.metrics",
}
