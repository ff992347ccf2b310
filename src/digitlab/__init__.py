"""A reproducible report on linear classifiers for handwritten digits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from digitlab.homes import HOMES
from digitlab.version import __version__ as __version__

if TYPE_CHECKING:
    from digitlab.data.loading import load_images
    from digitlab.handwriting.pairs import PairDetector
    from digitlab.models.binomial import BinomialGLM
    from digitlab.models.least_squares import LeastSquaresClassifier
    from digitlab.models.logistic import LogisticClassifier, PairwiseClassifier
    from digitlab.models.metrics import scored
    from digitlab.models.selection import BackwardElimination
    from digitlab.models.strokes import StrokeFeatures
    from digitlab.models.transformers import BlockPool, Deskew
    from digitlab.predict.labelling import label_images
    from digitlab.predict.saved import load_model

__all__ = [
    "BackwardElimination",
    "BinomialGLM",
    "BlockPool",
    "Deskew",
    "LeastSquaresClassifier",
    "LogisticClassifier",
    "PairDetector",
    "PairwiseClassifier",
    "StrokeFeatures",
    "label_images",
    "load_images",
    "load_model",
    "scored",
]


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'digitlab' has no attribute {name!r}")
    return getattr(import_module(f"digitlab.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
