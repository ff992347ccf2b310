"""A reproducible report on linear classifiers for handwritten digits."""

__version__ = "0.1.0"
