"""What the index says, drawn from the results files of the sections that are current."""

import math
import shlex
from typing import Any

from pydantic_core import to_jsonable_python

from digitlab.runner.fingerprint import versions
from digitlab.runner.given import COMMAND_LINE
from digitlab.runner.plan import Job
from digitlab.settings import Settings, setting_text
from digitlab.site.scorecard import score

Built = list[tuple[Job, dict[str, Any]]]


def summarise(built: Built, complete: bool) -> dict[str, Any]:
    classifiers = _classifiers(built)
    lowest = min((entry["interval"][0] for entry in classifiers), default=0)
    return {
        "classifiers": classifiers,
        "axis_start": min(90, 10 * math.floor(10 * lowest)),
        "datasets": _datasets(built),
        "scorecard": score({job.section.name: results for job, results in built}),
        "settings": _settings(built),
        "command": _command(built, complete),
        "path_hidden": any(job.public_settings != job.choice.values for job, _ in built),
        "versions": versions(),
    }


def _classifiers(built: Built) -> list[dict[str, Any]]:
    """Best first. Those scored on the same rows share a group number."""
    entries = [
        entry | {"section": job.section.name}
        for job, results in built
        for entry in results.get("classifiers", [])
    ]
    groups = list(dict.fromkeys(entry["rows_checksum"] for entry in entries))
    entries = [entry | {"group": groups.index(entry["rows_checksum"])} for entry in entries]
    return sorted(entries, key=lambda entry: -entry["accuracy"])


def _datasets(built: Built) -> list[dict[str, Any]]:
    """Usually one, with each of the ways in which sections split it."""
    datasets: dict[str, dict[str, Any]] = {}
    for job, results in built:
        if data := results.get("data"):
            entry = datasets.setdefault(data["checksum"], data | {"splits": {}})
            split = {"counts": data["split_counts"], "settings": results["settings"], "titles": []}
            split["stratified"] = results.get("stratified")
            entry["splits"].setdefault(str(split["counts"]), split)["titles"].append(
                job.section.title
            )
    return list(datasets.values())


def _settings(built: Built) -> dict[str, dict[str, list[str]]]:
    """Key → value → the sections that had it."""
    table: dict[str, dict[str, list[str]]] = {key: {} for key in Settings.model_fields}
    for job, results in built:
        for key, value in results["settings"].items():
            table.setdefault(key, {}).setdefault(setting_text(value), []).append(job.section.name)
    return {key: values for key, values in table.items() if values}


def _command(built: Built, complete: bool) -> str:
    """Spells out each setting that is not a default, so that it needs no params file."""
    defaults, commands = (
        Settings().model_dump(mode="json"),
        list[tuple[dict[str, Any], list[Job]]](),
    )
    for job, _ in built:
        values, usual = job.public_settings, defaults | to_jsonable_python(job.section.defaults)
        typed = {key for key, given in job.choice.given.items() if given.origin == COMMAND_LINE}
        needs = {key: value for key, value in values.items() if value != usual[key] or key in typed}
        # Where sections' own files disagree, each value needs a command of its own.
        for options, jobs in commands:
            joined = options | needs
            if all(
                j.public_settings.get(k, v) == v for j in (job, *jobs) for k, v in joined.items()
            ):
                options.update(needs)
                jobs.append(job)
                break
        else:
            commands.append((needs, [job]))
    lines = []
    for options, jobs in commands:
        names = [] if complete and len(commands) == 1 else [job.section.name for job in jobs]
        sets = [
            word
            for key, value in options.items()
            for word in ("--set", f"{key}={setting_text(value)}")
        ]
        lines.append(shlex.join(["digitlab", "build", *names, *sets]))
    return "\n".join(lines)
