"""The few numbers that sum each section up, and the lines that say which of them have moved."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from digitlab.site.pages import Page
from digitlab.site.tolerance import is_same

MAX_LINES = 10
# Besides the accuracy of each classifier. Of any other section, every plain number is one.
HEADLINES = {
    "binary_ols": {"test_accuracy": "accuracy for k", "test_recall": "recall for k"},
    "diagnostics": {"n_influential": "influential rows", "n_leverage_one": "rows of leverage one"},
    "backward_selection": {"n_kept": "pixels kept"},
    "multiclass_logistic": {"test_log_loss": "log-loss"},
    "pairwise_logistic": {"hardest_pair": "hardest pair"},
    "pooled_glm": {},
    "one_layer_network": {},
    "stability": {"share_kept_in_every_split": "share of pixels that every split keeps"},
    "stroke_features": {"n_disputed": "labels disputed"},
    "model_selection": {"best_C": "best C", "test_accuracy": "accuracy of the best candidate"},
}
SHARES = "accuracy", "recall", "precision", "share", "error"


@dataclass(frozen=True)
class Change:
    """One thing that two reports differ in, as a reader is to see it."""

    what: str
    old: str
    new: str


def headline_numbers(key: str, results: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each with its path in the results, and its name."""
    for i, entry in enumerate(results.get("classifiers", [])):
        yield f"classifiers.{i}.accuracy", f"accuracy of {entry['model']}", entry["accuracy"]
    plain = {name: name for name, value in results.items() if type(value) in (int, float)}
    for path, name in HEADLINES.get(key.rpartition("/")[2], plain).items():
        if path in results:
            yield path, name, results[path]


def change(what: str, path: str, old: Any, new: Any) -> Change:
    """With as many digits as it takes to tell the two apart."""
    is_share = any(word in path for word in SHARES)

    def shown(value: Any, digits: int) -> str:
        if isinstance(value, list) and len(value) == 2:
            return " and ".join(map(str, value))
        if isinstance(value, float):
            return (
                f"{value:.{digits}%}"
                if is_share and 0 <= value <= 1
                else f"{value:,.{digits + 2}g}"
            )
        return f"{value:,}" if type(value) is int else f"{value!s:.60}"

    digits = next((n for n in range(2, 9) if shown(old, n) != shown(new, n)), 2)
    return Change(what, shown(old, digits), shown(new, digits))


def moved(folder: Path, rebuilt: Sequence[Page]) -> list[str]:
    """Against the results that the folder has until these pages are published."""
    changes = []
    for page in rebuilt:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # none before
            before = json.loads((folder / page.job.results_path).read_bytes())
            old = {name: value for _, name, value in headline_numbers(page.job.key, before)}
            for path, name, new in headline_numbers(page.job.key, page.results or {}):
                if not is_same(old.get(name, new), new):
                    changes.append(change(f"{page.job.key}: {name}", path, old[name], new))
    lines = [f"  {c.what}: {c.old} -> {c.new}" for c in changes[:MAX_LINES]]
    more = [f"  and {len(changes) - MAX_LINES} more"] * (len(changes) > MAX_LINES)
    return ["Moved:", *lines, *more] if lines else []
