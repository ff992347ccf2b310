"""Holds this build's results against the published claims in `claims.yaml`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, sqrt
from pathlib import Path
from statistics import stdev
from typing import Any

import yaml

from digitlab.settings import setting_text

CLAIMS = Path(__file__).with_name("claims.yaml")

FORMATS: dict[str, Callable[[Any], str]] = {
    "share": "{:.2%}".format,
    "count": "{:,.0f}".format,
    "p": lambda p: "p < 0.001" if p < 0.001 else f"p = {p:.3f}",
}


REPLICATED, NOISE, DIFFERS = VERDICTS = "replicated", "within noise", "differs"


@dataclass(frozen=True)
class Verdict:
    claim: dict[str, Any]
    verdict: str  # one of VERDICTS, or: not comparable, not built
    values: Sequence[tuple[str, str, str]] = ()  # this build's, with its verdict and tolerance
    remark: str = ""
    splits: tuple[int, int] | None = None  # in how many it holds, and of how many


@cache
def studies() -> list[dict[str, Any]]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return list(yaml.load(CLAIMS.read_text("utf-8"), loader)["studies"])


def score(results: dict[str, dict[str, Any]]) -> list[tuple[dict[str, Any], list[Verdict]]]:
    """Each study with its verdicts, given the current results by section."""
    return [
        (study, [_judge(study, claim, results) for claim in study["claims"]]) for study in studies()
    ]


def claims_of(
    section: str, results: dict[str, dict[str, Any]]
) -> list[tuple[dict[str, Any], Verdict]]:
    """Those about one section, each with its study. None for data that no study used."""
    data = results[section].get("data", {})
    if not (data.get("is_mnist") or data.get("is_kaggle")):
        return []
    return [
        (study, row)
        for study, rows in score(results)
        for row in rows
        if row.claim["section"] == section
    ]


def _judge(study: dict[str, Any], claim: dict[str, Any], built: dict[str, Any]) -> Verdict:
    show, splits = FORMATS[claim["unit"]], built.get("stability", {})
    if "unfit" in built.get(claim["section"], {}):
        return Verdict(claim, "not comparable", remark="Its section cannot be fitted.")
    try:
        if needs := _unmet(study, claim, results := built[claim["section"]]):
            return Verdict(claim, "not comparable", remark=f"Needs {needs}.")
        # The other splits speak to a claim only if they were made under its settings too.
        covered = (
            "data" in splits
            and "by_split" in claim["checks"][0]
            and not _unmet(study, claim, splits)
        )
        others: list[Any] = [
            _find(splits, check["by_split"]) if covered else [] for check in claim["checks"]
        ]
        checks = [
            check | {"tolerance": round(1.96 * sqrt(2) * stdev(values)) if values else 0}
            if check["tolerance"] == "measured"
            else check
            for check, values in zip(claim["checks"], others, strict=True)
        ]
        values = [
            (*_check(check, _find(results, check["result"]), show), _allowed(check, claim["unit"]))
            for check in checks
        ]
        facts = {name: show(_find(results, path)) for name, path in claim.get("facts", {}).items()}
    except (LookupError, TypeError):  # no current results, or an edited notebook left these out
        return Verdict(claim, "not built")

    verdict = max((verdict for _, verdict, _ in values), key=VERDICTS.index)
    holds = [
        all(
            _check(check, value, show)[1] == REPLICATED
            for check, value in zip(checks, split, strict=True)
        )
        for split in zip(*others, strict=True)
    ]
    remarks = [claim.get("remark", "")]
    if verdict == DIFFERS:
        if covered and "spread" in claim:
            remarks.append(claim["spread"].format(show(min(others[0])), show(max(others[0]))))
        remarks.append(claim.get("why", "Nothing is known about why it differs."))
    if verdict == NOISE:
        remarks.append("This split misses the ranking by less than chance could explain.")
    remark = " ".join(filter(None, remarks)).format(**facts)
    return Verdict(claim, verdict, values, remark, (sum(holds), len(holds)) if holds else None)


def _allowed(check: dict[str, Any], unit: str) -> str:
    """The tolerance, in words."""
    size = f"{100 * check['tolerance']:g} points" if unit == "share" else f"{check['tolerance']:g}"
    return f"tolerance {'±' * ('near' in check)}{size}" if check["tolerance"] else ""


def _unmet(study: dict[str, Any], claim: dict[str, Any], results: dict[str, Any]) -> str:
    """What these results lack, to be compared with the claim."""
    if not any(results["data"][kind] for kind in study.get("data", ["is_mnist"])):
        return "the whole of MNIST" + (", or Kaggle's train.csv" if "data" in study else "")
    if results["stratified"]:
        return "rows that are not sorted by class"
    # A section may report what a setting of `auto` came to.
    actual = {key: results.get(key, value) for key, value in results["settings"].items()}
    needs = study["holds_for"] | claim.get("holds_for", {})
    unmet = {key: setting_text(v) for key, v in needs.items() if actual.get(key, v) != v}
    return ", ".join(f"digit {v}" if key == "k" else f"{key}: {v}" for key, v in unmet.items())


def _check(check: dict[str, Any], value: Any, show: Any) -> tuple[str, str]:
    if "near" in check:
        holds = abs(value - check["near"]) <= check["tolerance"]
    elif "above" in check:
        holds = value > check["above"] - check["tolerance"]
    elif "below" in check:
        holds = value < check["below"] + check["tolerance"]
    else:
        return _rank(check, value, show)
    text = check.get("label", "{}").format(show(value))
    if "near" in check and not holds:
        text += " (higher)" if value > check["near"] else " (lower)"
    return text, REPLICATED if holds else DIFFERS


def _rank(check: dict[str, Any], values: Any, show: Any) -> tuple[str, str]:
    """Do the named entries lead the ranking, or fall short of it by no more than noise?"""
    end, sign = ("highest", 1) if "highest" in check else ("lowest", -1)
    by_name = values if isinstance(values, dict) else {str(i): v for i, v in enumerate(values)}
    claimed = [str(name) for name in check[end]]
    leaders = sorted(by_name, key=lambda name: -sign * by_name[name])[: len(claimed)]
    if set(leaders) == set(claimed):
        return f"{end} for {' and '.join(leaders)}", REPLICATED
    gaps = (sign * (by_name[leaders[-1]] - by_name.get(name, -sign * inf)) for name in claimed)
    found, named = (
        " and ".join(f"{name} ({show(by_name[name])})" for name in names if name in by_name)
        for names in (leaders, [name for name in claimed if name not in leaders])
    )
    verdict = NOISE if max(gaps) <= check["tolerance"] else DIFFERS
    return f"{end} for {found}, and not for {named}", verdict


def _find(results: Any, path: str) -> Any:
    """Steps are joined by dots. A step of * takes the rest of the path from each item of a list."""
    step, _, rest = path.partition(".")
    if step == "*":
        return [_find(item, rest) if rest else item for item in results]
    found = results[int(step) if isinstance(results, list) else step]
    return _find(found, rest) if rest else found
