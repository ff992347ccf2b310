"""The start of a notebook: its checked settings, wherever it runs."""

from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib

from digitlab.errors import DigitlabError, SettingError
from digitlab.plots.theme import STYLE
from digitlab.runner.params import Params
from digitlab.runner.project import find_sections, params_folder
from digitlab.settings import READING, SHARED, Settings, setting_text


class Started(Settings):
    n_jobs: int | None = None  # the cores that a build allows
    cache: Path | None = None  # where a build keeps decoded data

    @property
    def reading(self) -> dict[str, Any]:
        """For `load_images(dataset, **settings.reading)`."""
        return self.model_dump(include={"cache", *READING})


def begin(variables: MutableMapping[str, Any]) -> Started:
    """Check the parameters among a notebook's `globals()`, and set the style of its figures."""
    matplotlib.rcParams.update(STYLE)
    values = {key: variables[key] for key in Settings.model_fields if key in variables}
    if "_digitlab_build" not in variables:
        values = _compare_with_params(variables) | values

    own = {}  # a notebook may mean something else by a setting's name
    for key, value in values.items():
        try:
            typed = getattr(Settings.pick({key: value}), key)
        except SettingError:
            if key in SHARED and "_digitlab_build" not in variables:
                raise
            own[key] = value
        else:
            if isinstance(value, str) and key in variables:  # papermill reads 08 and 1e-3 as text
                variables[key] = typed
    built_in = {key: value for key, value in values.items() if key not in own}
    return Started.pick(built_in | variables.get("_digitlab_build", {})).model_copy(update=own)


def _compare_with_params(variables: MutableMapping[str, Any]) -> dict[str, Any]:
    """In Jupyter the parameters cell wins. Say where a build would differ.

    Returns the reading settings from params/, if they are for the same data.
    """
    root = Path("..") if Path.cwd().name == "notebooks" else Path()
    with suppress(DigitlabError, StopIteration):  # params that a build will refuse, or no section
        sections, own_name = find_sections(root), Path(variables.get("__session__", "")).name
        section = next(s for s in sections if s.path.name == own_name)
        choice = Params(params_folder(root), sections).choose(section)
        for key, given in choice.given.items():
            here, there = (setting_text(v) for v in (variables.get(key), choice.values[key]))
            if key in variables and here != there:
                origin = given.origin.removeprefix(f"{root}/")
                print(
                    f"{key} is {here} here, from the parameters cell. A build uses "
                    f"{there}, from {origin}."
                )
        if variables.get("dataset") == choice.values.get("dataset"):
            return choice.settings.model_dump(include=set(READING))
    return {}
