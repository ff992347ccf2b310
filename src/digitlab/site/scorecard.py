"""Holds this build's results against the published claims in `claims.yaml`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, sqrt
from pathlib import Path
from statistics import stdev
from typing import Any

import yaml

from digitlab.phrases import p_value
from digitlab.settings import setting_text

CLAIMS = Path(__file__).with_name("claims.yaml")

FORMATS: dict[str, Callable[[Any], str]] = {
    "share": "{:.2%}".format,
    "count": "{:,.0f}".format,
    "p": p_value,
}


REPLICATED, NOISE, DIFFERS = VERDICTS = "replicated", "within noise", "differs"


@dataclass(frozen=True)
class Splits:
    """In how many of the stability section's splits a claim holds."""

    n: int
    within_tolerance: int
    as_stated: int | None  # None for estimates alone, which no split would hit exactly

    @property
    def text(self) -> str:
        if self.as_stated is None:
            return f"is within tolerance in {self.within_tolerance} of {self.n} splits"
        return (
            f"holds as stated in {self.as_stated} of {self.n} splits, "
            f"and within tolerance in {self.within_tolerance}"
        )


@dataclass(frozen=True)
class Verdict:
    claim: dict[str, Any]
    verdict: str  # one of VERDICTS, or: not comparable, not built
    values: Sequence[tuple[str, str, str]] = ()  # this build's, with its verdict and tolerance
    remark: str = ""
    splits: Splits | None = None


@cache
def studies() -> list[dict[str, Any]]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return list(yaml.load(CLAIMS.read_text("utf-8"), loader)["studies"])


def score(results: dict[str, dict[str, Any]]) -> list[tuple[dict[str, Any], list[Verdict]]]:
    """Each study with its verdicts, given the current results by section."""
    return [
        (study, [_judge(study, claim, results) for claim in study["claims"]]) for study in studies()
    ]


def is_studied(data: dict[str, Any]) -> bool:
    """Did either study use this data set?"""
    return bool(data.get("is_mnist") or data.get("is_kaggle"))


def claims_of(
    section: str, results: dict[str, dict[str, Any]]
) -> list[tuple[dict[str, Any], Verdict]]:
    """Those about one section, each with its study. None for data that no study used."""
    if not is_studied(results[section].get("data", {})):
        return []
    return [
        (study, _judge(study, claim, results))
        for study in studies()
        for claim in study["claims"]
        if claim["section"] == section
    ]


def _judge(study: dict[str, Any], claim: dict[str, Any], built: dict[str, Any]) -> Verdict:
    show, splits = FORMATS[claim["unit"]], built.get("stability", {})
    if "unfit" in built.get(claim["section"], {}):
        return Verdict(claim, "not comparable", remark="Its section cannot be fitted.")
    if built.get(claim["section"], {}).get("provenance", {}).get("edited"):
        return Verdict(claim, "not comparable", remark="Its notebook's code has been edited.")
    try:
        if needs := _unmet(study, claim, results := built[claim["section"]]):
            return Verdict(claim, "not comparable", remark=f"Needs {needs}.")
        # The other splits speak to a claim only if they were made under its settings too.
        covered = (
            "data" in splits
            and not splits["provenance"]["edited"]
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
    except LookupError, TypeError:  # no current results, or an edited notebook left these out
        return Verdict(claim, "not built")

    verdict = max((verdict for _, verdict, _ in values), key=VERDICTS.index)
    remarks = [claim.get("remark", "")]
    if verdict == DIFFERS:
        if covered and "spread" in claim:
            remarks.append(claim["spread"].format(show(min(others[0])), show(max(others[0]))))
        remarks.append(claim.get("why", "Nothing is known about why it differs."))
    if verdict == NOISE:
        remarks.append("This split misses the ranking by less than chance could explain.")
    if covered:
        remarks += map(_leaders_by_split, checks, others, strict=True)
    remark = " ".join(filter(None, remarks)).format(**facts)
    return Verdict(claim, verdict, values, remark, _splits(checks, others) if covered else None)


def _splits(checks: list[dict[str, Any]], values: list[list[Any]]) -> Splits:
    """`values` has, for each check, its figure in each split."""
    n_within = n_stated = 0
    for split in zip(*values, strict=True):
        pairs = list(zip(checks, split, strict=True))
        n_within += all(_check(check, value, str)[1] != DIFFERS for check, value in pairs)
        n_stated += all(_as_stated(check, value) for check, value in pairs)
    are_estimates = all("near" in check for check in checks)
    return Splits(len(values[0]), n_within, None if are_estimates else n_stated)


def _as_stated(check: dict[str, Any], value: Any) -> bool:
    if end := _end(check):
        return _ranked(end, value)[: len(check[end])] == list(map(str, check[end]))
    return _check(check if "near" in check else check | {"tolerance": 0}, value, str)[1] != DIFFERS


def _leaders_by_split(check: dict[str, Any], splits: list[Any]) -> str:
    """Nothing, unless the check is a ranking whose first place changes with the split."""
    if not (end := _end(check)):
        return ""
    leaders = Counter(_ranked(end, values)[0] for values in splits).most_common()
    places = ", and ".join(f"for {name} in {n} of the splits" for name, n in leaders)
    return f"It is {end} {places}." if leaders[1:] else ""


def _allowed(check: dict[str, Any], unit: str) -> str:
    """The tolerance, in words."""
    size = f"{100 * check['tolerance']:g} points" if unit == "share" else f"{check['tolerance']:g}"
    return f"tolerance {'±' * ('near' in check)}{size}" if check["tolerance"] else ""


def _unmet(study: dict[str, Any], claim: dict[str, Any], results: dict[str, Any]) -> str:
    """What these results lack, to be compared with the claim."""
    if not any(results["data"][kind] for kind in study.get("data", ["is_mnist"])):
        return "the whole of MNIST" + (", or Kaggle's train.csv" if "data" in study else "")
    if results["data"].get("corrections_checksum"):
        return "the labels as published, with no corrections"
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
    if "above" in check and holds and value <= check["above"]:
        text += " (just short)"
    return text, REPLICATED if holds else DIFFERS


def _end(check: dict[str, Any]) -> str | None:
    """Of the ranking that the check is about, if it is about one."""
    return next((end for end in ("highest", "lowest") if end in check), None)


def _by_name(values: Any) -> dict[str, Any]:
    return values if isinstance(values, dict) else {str(i): v for i, v in enumerate(values)}


def _ranked(end: str, values: Any) -> list[str]:
    by_name = _by_name(values)
    return sorted(by_name, key=by_name.__getitem__, reverse=end == "highest")


def _rank(check: dict[str, Any], values: Any, show: Any) -> tuple[str, str]:
    """Do the named entries lead the ranking, or fall short of it by no more than noise?"""
    end, sign = ("highest", 1) if "highest" in check else ("lowest", -1)
    by_name, claimed = _by_name(values), [str(name) for name in check[end]]
    leaders = _ranked(end, values)[: len(claimed)]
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
