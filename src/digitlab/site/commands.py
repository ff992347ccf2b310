"""The commands that rebuild a report's pages."""

import shlex
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from digitlab.runner.given import COMMAND_LINE
from digitlab.runner.plan import Job
from digitlab.settings import Settings, setting_text

Built = Sequence[tuple[Job, dict[str, Any]]]


def commands(built: Built, complete: bool, beside: Built = ()) -> list[tuple[str, str]]:
    """Each as it is typed with make, and without. `complete` is whether no section is missing.

    They spell out each setting that is not a default, and so need no params file. Digits' pages
    take those of the pages `beside` them too, which they would otherwise put out of date.
    """
    groups: list[tuple[dict[str, Any], list[Job]]] = []
    for job, _ in *built, *beside:
        # Where sections' own files disagree, each value needs a command of its own.
        for options, jobs in groups:
            joined = (options | _needs(job)).items()
            if all(
                _settings(j).get(key, value) == value for j in (job, *jobs) for key, value in joined
            ):
                options.update(joined)
                jobs.append(job)
                break
        else:
            groups.append((_needs(job), [job]))

    every_digit = any(job.k is not None for job, _ in built)
    lines, wanted = [], {job.key for job, _ in built}
    for options, jobs in groups:
        if names := list(dict.fromkeys(job.section.name for job in jobs if job.key in wanted)):
            names = [] if complete and len(groups) == 1 else names
            settings = [f"{key}={setting_text(value)}" for key, value in options.items()]
            make = ["make", "digits" if every_digit else "report", *settings]
            make += [f"ARGS={' '.join(names)}"] * bool(names)
            plain = ["digitlab", "build", *names, *["--every-digit"] * every_digit]
            plain += [word for setting in settings for word in ("--set", setting)]
            lines.append((shlex.join(make), shlex.join(plain)))
    return lines


def _settings(job: Job) -> dict[str, Any]:
    """A digit's page takes its k from its folder."""
    return {key: v for key, v in job.public_settings.items() if key != "k" or job.k is None}


def _needs(job: Job) -> dict[str, Any]:
    usual = Settings().model_dump(mode="json") | to_jsonable_python(job.section.defaults)
    typed = {key for key, given in job.choice.given.items() if given.origin == COMMAND_LINE}
    return {
        key: value for key, value in _settings(job).items() if value != usual[key] or key in typed
    }
