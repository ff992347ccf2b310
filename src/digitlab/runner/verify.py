"""Builds a report again from the settings that it records, with nothing reused, and compares."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from digitlab.errors import DigitlabError
from digitlab.runner.build import Builder
from digitlab.runner.given import assignment, parse_assignments
from digitlab.runner.project import find_sections
from digitlab.runner.workspace import noted_paths
from digitlab.settings import PATHS
from digitlab.site.comparison import Comparison, compare
from digitlab.site.headlines import Change
from digitlab.site.printed import altered
from digitlab.site.stored import Report


def verify(
    folder: Path, assignments: Sequence[str], cores: int, tell: Callable[[str], None]
) -> Comparison:
    """Only settings are taken from the report. The notebooks are those of the current project."""
    if Path.cwd().resolve().is_relative_to(folder.resolve()):
        raise DigitlabError(
            f"{folder}: verify runs the notebooks of the current folder, which is within the one "
            "to be checked. Run it from outside."
        )
    report, given = Report.read(folder), parse_assignments(assignments)
    sections = {section.name: section for section in find_sections()}
    recorded: dict[str, str] = {}
    names: dict[bool, dict[str, None]] = {False: {}, True: {}}  # of the main pages, and the digits'
    for key, results in report.results.items():
        digit, _, name = key.rpartition("/")
        if name not in sections:
            continue
        names[bool(digit)][name] = None
        for setting, value in results["settings"].items():
            is_given = setting in given or f"{name}.{setting}" in given
            if setting in sections[name].keys and not is_given and not (digit and setting == "k"):
                is_own = setting in sections[name].own_keys
                if setting in PATHS and value and not is_own:
                    value = _found(report, key, setting)
                recorded[f"{name}.{setting}"] = assignment(f"{name}.{setting}", value, is_own)
    settings = [*assignments, *recorded.values()]

    with tempfile.TemporaryDirectory(prefix="digitlab-") as temporary:
        out = Path(temporary, "rebuilt")
        with closing(Builder(out, cores, tell, scratch=Path(temporary, "cache"))) as builder:
            for every_digit in (flag for flag in names if names[flag]):
                builder.build(
                    list(names[every_digit]),
                    settings,
                    every_digit=every_digit,
                    use_params=False,
                    strict=False,
                )
        if not out.exists():
            raise DigitlabError(f"{folder}: this project has a notebook for none of its sections.")
        rebuilt = Report.read(out, name="rebuilt").only(report.results)
        comparison = compare(report, rebuilt)
        comparison.others += _printed(comparison)
    return comparison


def _printed(comparison: Comparison) -> list[Change]:
    """A results file can be right, and a page or a table beside it altered."""
    a, b, loose = comparison.a, comparison.b, comparison.borderline
    agreeing = [key for key in comparison.shared if key not in comparison.differing]
    exact = {f"{key}.html": key not in loose for key in agreeing}
    exact |= {"index.html": not loose, "handout.html": not loose} if comparison.agree else {}
    for digit, slash, name in (key.rpartition("/") for key in agreeing if key not in loose):
        for pattern in f"tables/{name}/*.csv", f"downloads/{name}-*.csv":
            paths = (
                path.relative_to(b.folder).as_posix()
                for path in b.folder.glob(digit + slash + pattern)
            )
            # Rounding decides between near ties among the suspects.
            exact |= {path: True for path in sorted(paths) if "suspect_labels" not in path}
    same_code = not any(
        c.what.startswith(("the notebook", "digitlab")) for c in comparison.going_in
    )
    return [c for path in exact for c in altered(a, b, path, exact[path], same_code)]


def _found(report: Report, key: str, setting: str) -> str:
    """A path is from the folder that the report was built in, which may not be this one."""
    value: str = report.results[key]["settings"][setting]
    if (setting, value) == ("dataset", "mnist"):
        return value
    noted = noted_paths(report.folder, report.data_digests.get(key) or "").get(setting, "")
    for path in report.folder.resolve().parent / value, Path(noted or value).resolve():
        if path.exists():
            return str(path)
    raise DigitlabError(
        f"{report.folder}: it was built with {setting}: {value}, which is not here. Say where that "
        f"is, with --set {setting}=PATH."
    )
