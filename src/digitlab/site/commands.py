"""The command that rebuilds a report's pages, whatever params/ holds by then."""

import shlex
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from digitlab.runner.given import assignment
from digitlab.runner.plan import Job
from digitlab.settings import Settings, setting_text

Built = Sequence[tuple[Job, dict[str, Any]]]


def commands(built: Built, complete: bool, beside: Built = ()) -> list[tuple[str, str]]:
    """It as it is typed with make, and without; or none. `complete`: no section is missing.

    Digits' pages take the settings of the pages `beside` them too, which they would otherwise put
    out of date.
    """
    if not built:
        return []
    jobs = [job for job, _ in built]
    settings = _assignments([*jobs, *(job for job, _ in beside)])
    every_digit = any(job.k is not None for job in jobs)
    words = [] if complete else list(dict.fromkeys(job.section.name for job in jobs))
    words.append("--no-params")
    make = ["make", "digits" if every_digit else "report", *settings, f"ARGS={' '.join(words)}"]
    plain = ["digitlab", "build", *words, *["--every-digit"] * every_digit]
    plain += [word for setting in settings for word in ("--set", setting)]
    return [(shlex.join(make), shlex.join(plain))]


def _assignments(jobs: list[Job]) -> list[str]:
    """Each setting that is not a notebook's default: for all sections, if they agree on it."""
    values: dict[str, dict[str, str]] = {}
    needed: dict[str, dict[str, Any]] = {}
    for job in jobs:
        usual = Settings().model_dump(mode="json") | to_jsonable_python(job.section.defaults)
        for key, value in job.public_settings.items():
            if key != "k" or job.k is None:  # a digit's page takes its k from its folder
                values.setdefault(key, {})[job.section.name] = setting_text(value)
                if value != usual[key]:
                    needed.setdefault(key, {})[job.section.name] = value
    own = {key for job in jobs for key in job.section.own_keys}
    assignments = []
    for key, by_section in needed.items():
        if key not in own and len(set(values[key].values())) == 1:
            assignments.append(assignment(key, next(iter(by_section.values())), False))
        else:
            assignments += [assignment(f"{s}.{key}", v, key in own) for s, v in by_section.items()]
    return assignments
