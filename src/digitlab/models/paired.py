"""Two classifiers' answers on the same rows. It needs no heavy library, as `compare` is quick."""

from base64 import b64decode
from math import exp, fsum, lgamma, log


def only_right(first: str, second: str) -> tuple[int, int]:
    """The rows that only the first gets right, and only the second. A bit a row, in base64."""
    a, b = (int.from_bytes(b64decode(bits)) for bits in (first, second))
    return (a & ~b).bit_count(), (b & ~a).bit_count()


def mcnemar_p(only_first: int, only_second: int) -> float:
    """Exact and two-sided: how often would fair coins divide so unevenly?"""
    n, fewer = only_first + only_second, min(only_first, only_second)
    terms = (
        lgamma(n + 1) - lgamma(i + 1) - lgamma(n - i + 1) - n * log(2) for i in range(fewer + 1)
    )
    return min(1.0, 2 * fsum(map(exp, terms)))
