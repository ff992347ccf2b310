"""What differs between two reports: first going in, and then coming out."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from digitlab.errors import DigitlabError
from digitlab.models.paired import mcnemar_p, only_right
from digitlab.phrases import p_value
from digitlab.settings import Settings, setting_text
from digitlab.site.headlines import Change, change, headline_numbers
from digitlab.site.printed import altered
from digitlab.site.stored import Report, Results
from digitlab.site.tolerance import differences, is_borderline


@dataclass(frozen=True)
class Pair:
    """One classifier's line in each report."""

    a: dict[str, Any]
    b: dict[str, Any]

    @property
    def has_same_rows(self) -> bool:
        return bool(self.a["rows_checksum"] == self.b["rows_checksum"])

    @cached_property
    def mcnemar(self) -> tuple[int, int, float] | None:
        """The images that only A gets right, those that only B does, and the test's p-value."""
        if not self.has_same_rows or "right" not in self.a.keys() & self.b:
            return None
        counts = only_right(self.a["right"], self.b["right"])
        return *counts, mcnemar_p(*counts)

    @property
    def verdict(self) -> str:
        if not self.has_same_rows:
            return "scored on different images"
        if self.mcnemar is None:
            return "the same images, but an older report keeps no answers to test"
        only_a, only_b, p = self.mcnemar
        if not only_a + only_b:
            return "no image is right in one and wrong in the other"
        better = "could be chance" if p >= 0.05 else f"{'AB'[only_b > only_a]} is better"
        return f"{better}: only A right on {only_a:,}, only B on {only_b:,} ({p_value(p)})"


@dataclass
class Comparison:
    a: Report
    b: Report
    going_in: list[Change]
    classifiers: list[Pair]
    headlines: list[Change] = field(default_factory=list)
    others: list[Change] = field(default_factory=list)
    differing: list[str] = field(default_factory=list)  # the keys of sections
    borderline: list[str] = field(default_factory=list)  # those that differ within the tolerance

    @property
    def agree(self) -> bool:
        return not (self.headlines or self.others)

    @property
    def shared(self) -> list[str]:
        return [key for key in self.a.results if key in self.b.results]


@contextmanager
def damage_reported(a: Report, b: Report) -> Iterator[None]:
    """A folder may come from anyone, and hold anything."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise DigitlabError(f"{a.name} or {b.name} has a damaged file ({error!r}).") from None


def compare(a: Report, b: Report) -> Comparison:
    with damage_reported(a, b):
        comparison = Comparison(a, b, _going_in(a, b), _classifiers(a, b))
        for key in a.results | b.results:
            _coming_out(comparison, key)
    return comparison


def _inputs(results: Results) -> dict[str, str]:
    """All that went into a section, as far as its file records it."""
    # A report from before a setting existed was built as by its default.
    usual = Settings().model_dump(include={"test_size", "corrections"})
    inputs = {key: setting_text(value) for key, value in (usual | results["settings"]).items()}
    provenance, data = results.get("provenance", {}), results.get("data", {})
    if checksum := data.get("checksum", provenance.get("data")):
        inputs["the data"] = f"{data.get('name', '')} ({checksum[:8]})".strip()
        inputs["corrected labels"] = (data.get("corrections_checksum") or "none")[:8]
    if provenance:
        inputs["the notebook"] = (
            f"{'edited' if provenance['edited'] else 'as shipped'} ({provenance['notebook'][:8]})"
        )
        inputs["digitlab's code"] = provenance["source"][:8]
    inputs |= {f"the files {name}": sha[:8] for name, sha in provenance.get("inputs", {}).items()}
    return inputs | dict(provenance.get("versions", {"digitlab": "0.2.0 or earlier"}))


def _going_in(a: Report, b: Report) -> list[Change]:
    found: dict[Change, list[str]] = {}
    users: dict[str, int] = {}
    for key in (key for key in a.results if key in b.results):
        old, new = _inputs(a.results[key]), _inputs(b.results[key])
        for what in (what for what in old if what in new):
            users[what] = users.get(what, 0) + 1
            if old[what] != new[what]:
                found.setdefault(Change(what, old[what], new[what]), []).append(key)
    return [
        c
        if len(keys) == users[c.what] > 1
        else Change(f"{c.what}, in {_listed(keys)}", c.old, c.new)
        for c, keys in found.items()
    ]


def _listed(keys: list[str]) -> str:
    return ", ".join(keys) if len(keys) < 3 else f"{len(keys)} sections"


def _classifiers(a: Report, b: Report) -> list[Pair]:
    def by_model(report: Report) -> dict[str, Any]:
        main = (results for key, results in report.results.items() if "/" not in key)
        return {
            entry["model"]: entry for results in main for entry in results.get("classifiers", [])
        }

    old, new = by_model(a), by_model(b)
    pairs = [Pair(old[model], new[model]) for model in old if model in new]
    return sorted(pairs, key=lambda pair: -pair.b["accuracy"])


def _coming_out(comparison: Comparison, key: str) -> None:
    if key not in comparison.shared:
        states = (
            "built" if key in report.results else "absent"
            for report in (comparison.a, comparison.b)
        )
        comparison.others.append(Change(key, *states))
        return
    old, new = comparison.a.results[key], comparison.b.results[key]
    if not _outputs(old) and (printed := altered(comparison.a, comparison.b, f"{key}.html")):
        comparison.others += printed  # a notebook that hands over no results may still print some
        comparison.differing.append(key)
        return
    found = list(_differences(old, new))
    real = [(path, x, y) for path, x, y in found if not is_borderline(key, old, path, x, y)]
    if found:
        (comparison.differing if real else comparison.borderline).append(key)

    numbers = {path: value for path, _, value in headline_numbers(key, new)}
    for path, name, value in headline_numbers(key, old):
        if path in numbers and any(f"{own}.".startswith(f"{path}.") for own, *_ in real):
            comparison.headlines.append(change(f"{key}: {name}", path, value, numbers[path]))
    by_result: dict[str, list[tuple[str, Any, Any]]] = {}
    for path, x, y in real:
        if path not in numbers and path.partition(".")[0] not in numbers:
            by_result.setdefault(path.partition(".")[0], []).append((path, x, y))
    for (path, x, y), *more in by_result.values():
        others = f" (and {len(more):,} more)" * bool(more)
        x, y = (
            "absent" if v is ... else f"{len(v)} values" if isinstance(v, list) else v
            for v in (x, y)
        )
        comparison.others.append(change(f"{key}: {path}{others}", path, x, y))


def _outputs(results: Results) -> Results:
    """Without what describes the build, or says again what other results say."""
    about = "settings", "provenance", "data", "thumbnail", "headline"
    outputs = {key: value for key, value in results.items() if key not in about}
    if "data" in results:
        outputs["class_counts"] = results["data"]["class_counts"]
    if "classifiers" in results:
        outputs["classifiers"] = [
            e | {"right": "", "rows_checksum": ""} for e in results["classifiers"]
        ]
    return outputs


def _differences(old: Results, new: Results) -> Iterator[tuple[str, Any, Any]]:
    """A later release may report more, and word things anew."""
    is_one_release = _inputs(old)["digitlab"] == _inputs(new)["digitlab"]
    found = [
        d
        for d in differences(_outputs(old), _outputs(new))
        if is_one_release or ... not in d[1:] or d[0] == "unfit"
    ]
    yield from found
    # A notebook may hand over its numbers in its headline alone.
    headlines = [results.get("headline", "") for results in (old, new)]
    figures = [re.findall(r"\d[\d.,]*\d|\d", headline) for headline in headlines]
    if not found and is_one_release and figures[0] != figures[1]:
        yield "headline", ", ".join(figures[0]), ", ".join(figures[1])


def as_text(comparison: Comparison) -> str:
    """A short table."""
    a, b = comparison.a, comparison.b
    lines = [f"A: {a.name}", f"B: {b.name}"]
    for report, letter in (a, "A"), (b, "B"):
        if report.out_of_date:
            lines.append(f"Left out, as out of date in {letter}: {', '.join(report.out_of_date)}")

    def table(title: str, rows: list[tuple[str, ...]], limit: int = 20) -> None:
        rows, more = [(title, "A", "B"), *rows[:limit]], len(rows) - limit
        widths = [max(len(row[i]) for row in rows) for i in range(3)]
        if rows[1:]:
            padded = ([*map(str.ljust, row[:3], widths, strict=True), *row[3:]] for row in rows)
            lines.extend(["", *("  ".join(cells).rstrip() for cells in padded)])
            lines.extend([f"  and {more} more"] * (more > 0))

    def cells(changes: list[Change]) -> list[tuple[str, ...]]:
        return [(f"  {c.what}", c.old, c.new) for c in changes]

    def estimate(entry: dict[str, Any]) -> str:
        return "{:.2%} ({:.2%} to {:.2%})".format(entry["accuracy"], *entry["interval"])

    lines += ["", "Nothing differs going in."] * (not comparison.going_in)
    table("Going in", cells(comparison.going_in))
    if not comparison.agree:
        table(
            "Coming out", cells([c for c in comparison.headlines if ": accuracy of " not in c.what])
        )
        pairs = comparison.classifiers
        table(
            "Classifiers",
            [(f"  {p.b['model']}", estimate(p.a), estimate(p.b), p.verdict) for p in pairs],
        )
        table("Other results", cells(comparison.others), limit=6)
    lines += ["", "The results agree." if comparison.agree else "The results differ."]
    if sections := ", ".join(comparison.borderline):
        lines[-1] += f" Another processor could explain what differs in {sections}."
    return "\n".join(re.sub(r"[\x00-\x1f\x7f]", "?", line) for line in lines)  # text stays text
