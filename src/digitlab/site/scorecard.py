"""Holds this build's results against the published claims in `claims.yaml`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from digitlab.settings import setting_text

CLAIMS = Path(__file__).with_name("claims.yaml")

FORMATS = {
    "share": "{:.2%}".format,
    "count": "{:,.0f}".format,
    "p": lambda p: "p < 0.001" if p < 0.001 else f"p = {p:.3f}",
}


@dataclass(frozen=True)
class Verdict:
    claim: dict[str, Any]
    verdict: str  # replicated, differs, not comparable or not built
    values: list[tuple[str, bool]]  # this build's, and whether each bears the claim out
    remark: str

    @property
    def tolerance(self) -> str:
        """Of each check in turn, with no repeats. Empty where the claim allows none."""
        sizes = dict.fromkeys(c["tolerance"] for c in self.claim["checks"] if c["tolerance"])
        if self.claim["unit"] == "share" and sizes:
            return "; ".join(f"{100 * size:g}" for size in sizes) + " points"
        return "; ".join(map(str, sizes))


@cache
def studies() -> list[dict[str, Any]]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return list(yaml.load(CLAIMS.read_text("utf-8"), loader)["studies"])


def score(results: dict[str, dict[str, Any]]) -> list[tuple[dict[str, Any], list[Verdict]]]:
    """Each study with its verdicts, given the current results by section."""
    return [
        (study, [_judge(study, claim, results.get(claim["section"])) for claim in study["claims"]])
        for study in studies()
    ]


def _judge(study: dict[str, Any], claim: dict[str, Any], results: Any) -> Verdict:
    try:
        if not results["data"]["is_mnist"]:
            return Verdict(claim, "not comparable", [], "Needs the whole of MNIST.")
        # A section may report what a setting of `auto` came to.
        actual = {key: results.get(key, value) for key, value in results["settings"].items()}
        needs = study["holds_for"] | claim.get("holds_for", {})
        if unmet := [f"{k}: {setting_text(v)}" for k, v in needs.items() if actual.get(k, v) != v]:
            return Verdict(claim, "not comparable", [], f"Needs {', '.join(unmet)}.")
        values = [_check(check, results, FORMATS[claim["unit"]]) for check in claim["checks"]]
        context = [
            FORMATS[claim["unit"]](_find(results, path)) for path in claim.get("context", [])
        ]
    except (LookupError, TypeError):  # no current results, or an edited notebook left these out
        return Verdict(claim, "not built", [], "")
    verdict = "replicated" if all(holds for _, holds in values) else "differs"
    return Verdict(claim, verdict, values, claim.get("remark", "").format(*context))


def _check(check: dict[str, Any], results: dict[str, Any], show: Any) -> tuple[str, bool]:
    value, tolerance = _find(results, check["result"]), check["tolerance"]
    if "near" in check:
        holds = abs(value - check["near"]) <= tolerance
    elif "above" in check:
        holds = value > check["above"] - tolerance
    elif "below" in check:
        holds = value < check["below"] + tolerance
    else:
        return _rank(check, value, show)
    text = f"{check.get('label', '')} {show(value)}".strip()
    if "near" in check and not holds:
        text += " (higher)" if value > check["near"] else " (lower)"
    return text, holds


def _rank(check: dict[str, Any], values: Any, show: Any) -> tuple[str, bool]:
    """Do the named entries lead the ranking, or fall short of it by no more than noise?"""
    end, sign = ("highest", 1) if "highest" in check else ("lowest", -1)
    by_name = values if isinstance(values, dict) else {str(i): v for i, v in enumerate(values)}
    claimed = [str(name) for name in check[end]]
    leaders = sorted(by_name, key=lambda name: -sign * by_name[name])[: len(claimed)]
    holds = all(sign * (by_name[leaders[-1]] - by_name[n]) <= check["tolerance"] for n in claimed)
    if set(leaders) == set(claimed):
        return f"{end}: {', '.join(leaders)}", True
    text = f"{end}: " + ", ".join(f"{name} ({show(by_name[name])})" for name in leaders)
    for name in claimed:
        if name not in leaders:
            text += (
                f"; {name} ({show(by_name[name])}) is {'within' if holds else 'beyond'} noise of it"
            )
    return text, holds


def _find(results: Any, path: str) -> Any:
    for step in path.split("."):
        results = results[int(step) if isinstance(results, list) else step]
    return results
