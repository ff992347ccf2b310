"""The start of a notebook: its checked settings, wherever it runs."""

import os
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib

from digitlab import cores
from digitlab.errors import DigitlabError, SettingError
from digitlab.plots.theme import STYLE
from digitlab.runner.params import Params
from digitlab.runner.project import Section, find_sections, params_folder
from digitlab.settings import READING, Settings, own_keys, setting_text


class Started(Settings):
    n_jobs: int | None = None  # the cores that a build allows
    cache: Path | None = None  # where a build keeps decoded data

    @property
    def reading(self) -> dict[str, Any]:
        """For `load_images(dataset, **settings.reading)`."""
        return self.model_dump(include={"cache", *READING})


def begin(variables: MutableMapping[str, Any]) -> Started:
    """Check a notebook's parameters, and set the style of its figures.

    It returns the settings. Give their `reading` to `load_images`, so that it reads as the build
    does.

    Parameters
    ----------
    variables
        The notebook's `globals()`.

    Examples
    --------
    >>> settings = page.begin({"k": 7, "max_rows": 100})
    >>> settings.k, len(load_images("mnist", **settings.reading))
    (7, 100)
    """
    matplotlib.rcParams.update(STYLE)
    values = {key: variables[key] for key in Settings.model_fields if key in variables}
    if build := variables.get("_digitlab_build"):  # which has checked and typed them already
        own, base = set(build["own"]), build["settings"] | build
        os.environ[cores.LIMIT] = str(build["n_jobs"])
    elif section := _own_section(variables):
        own, base = section.own_keys, _compare_with_params(section, variables)
    else:
        variables.update(numbers := _numbers_among(values))
        values |= numbers
        own, base = own_keys(values, built_in=False), {}
    started = Started.pick(base | {key: value for key, value in values.items() if key not in own})
    return started.model_copy(update={key: values[key] for key in values.keys() & own})


def _numbers_among(values: dict[str, Any]) -> dict[str, Any]:
    """Plain papermill reads 1e-3 in a params file as text."""
    typed = {}
    for key, value in values.items():
        with suppress(SettingError):
            if isinstance(value, str):
                typed[key] = getattr(Settings.pick({key: value}), key)
    return typed


def _root() -> Path:
    return Path("..") if Path.cwd().name == "notebooks" else Path()


def _own_section(variables: MutableMapping[str, Any]) -> Section | None:
    """Jupyter tells a kernel the name of its notebook."""
    name = Path(variables.get("__session__", "")).name
    with suppress(DigitlabError):
        return next((s for s in find_sections(_root()) if s.path.name == name), None)
    return None


def _compare_with_params(section: Section, variables: MutableMapping[str, Any]) -> dict[str, Any]:
    """In Jupyter the parameters cell wins. Say where a build would differ.

    Returns the reading settings from params/, if they are for the same data.
    """
    with suppress(DigitlabError):  # params that a build will refuse
        choice = Params(params_folder(_root()), find_sections(_root())).choose(section)
        for key, given in choice.given.items():
            here, there = (setting_text(v) for v in (variables.get(key), choice.values[key]))
            if key in variables and here != there:
                origin = given.origin.removeprefix(f"{_root()}/")
                print(
                    f"{key} is {here} here, from the parameters cell. A build uses "
                    f"{there}, from {origin}."
                )
        if variables.get("dataset") == choice.values.get("dataset"):
            return choice.settings.model_dump(include=set(READING))
    return {}
