"""Counts and p-values in words, alike on pages and in a terminal."""

from typing import SupportsIndex


def count(n: SupportsIndex, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{n:,} {noun if n == 1 else plural}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
