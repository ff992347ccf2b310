"""Which differences between two results count, and which another processor could have caused."""

import math
import re
from collections.abc import Iterator
from typing import Any

# Their fits stop near an optimum, or work in float32, so a borderline image may go either way.
ITERATIVE = {
    "multiclass_logistic",
    "pairwise_logistic",
    "pooled_glm",
    "one_layer_network",
    "stability",
    "stroke_features",
    "model_selection",
}


def differences(a: Any, b: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Every place at which they are not the same up to rounding. A missing key is `...`."""
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a | b:
            yield from differences(a.get(key, ...), b.get(key, ...), f"{path}.{key}".lstrip("."))
    elif isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        for i, pair in enumerate(zip(a, b, strict=True)):
            yield from differences(pair[0], pair[1], f"{path}.{i}")
    elif not is_same(a, b):
        yield path, a, b


def is_same(a: Any, b: Any) -> bool:
    if {type(a), type(b)} <= {int, float} and float in (type(a), type(b)):
        return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
    return bool(a == b)


def is_borderline(key: str, results: dict[str, Any], path: str, a: Any, b: Any) -> bool:
    """Could a few images near a boundary, or a fit that stopped a step sooner, explain it?"""
    if not {type(a), type(b)} <= {int, float}:
        return False
    if key.rpartition("/")[2] not in ITERATIVE:
        # Near a leverage of one, these lose digits.
        return bool(re.match("top_cook|coefficients|p_values", path)) and math.isclose(
            a, b, rel_tol=1e-4
        )
    n_rows = results.get("n_test") or results.get("n_validation") or 1
    n_images = max(1, n_rows // 10_000)
    if path.startswith("candidates."):  # one image of the sample
        return bool(abs(a - b) <= 1.2 / min(results["settings"]["cv_rows"], results["n_train"]))
    if re.search("confusion|correct|disputed", path):
        return bool(abs(a - b) <= n_images)
    if re.search(r"recall|precision|balanced|by_pair|^accuracy\.", path):  # of one class, or two
        return bool(abs(a - b) <= n_images / n_rows * len(results["data"]["classes"]) * 1.2)
    if re.search("accuracy|error|interval", path):
        return bool(abs(a - b) <= n_images / n_rows * 1.2)
    return isinstance(a, float) and math.isclose(a, b, rel_tol=1e-3)
