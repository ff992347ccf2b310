"""Each section's settings, from `--set`, its own params file and `common.yaml`, in that order."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from digitlab.errors import DigitlabError, SettingError, unknown
from digitlab.runner.given import COMMAND_LINE, Given, parse_assignments, read_file
from digitlab.runner.project import STARTER, Section
from digitlab.settings import Settings, setting_text

KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    tuple: "a list",
    dict: "a mapping, such as {depth: 2}",
}


@dataclass(frozen=True)
class Choice:
    """The settings of one section."""

    settings: Settings  # those that are built in
    values: dict[str, Any]  # of every key that it uses, as JSON has them
    injected: dict[str, Any]  # what papermill is to set
    given: dict[str, Given]
    remarks: list[str]  # on each value that overrules another


class Params:
    """All that the user gave, checked as it is read. `named` are the sections asked for.

    With no `folder`, it reads no params files.
    """

    def __init__(
        self,
        folder: Path | None,
        sections: list[Section],
        assignments: Sequence[str] = (),
        named: Collection[str] = (),
    ) -> None:
        own = {s.name: s.own_keys for s in sections}
        known = list(
            dict.fromkeys([*Settings.model_fields, *(k for s in sections for k in s.keys)])
        )
        asked = [s for s in sections if s.name in named or not named]
        self.overrides = parse_assignments(assignments)
        self.scoped: dict[str, dict[str, Given]] = {}  # given as section.key=value
        for whole in [key for key in self.overrides if "." in key]:
            name, _, key = whole.partition(".")
            if name not in own:
                raise DigitlabError(f"{COMMAND_LINE}: {unknown('section', name, own)}")
            self.scoped.setdefault(name, {})[key] = self.overrides.pop(whole)
        # --set means the built-in setting, unless all who were asked for mean something else by it.
        self.set_as_own = {k for s in asked for k in own[s.name]} - {
            key for s in asked for key in s.keys if key not in own[s.name]
        }
        _check(self.overrides, known, self.set_as_own)

        self.files: dict[str, dict[str, Given]] = {}
        uses = {"common": known} | {s.name: s.keys for s in sections}
        for path in sorted(folder.glob("[!.]*.y*ml")) if folder else []:
            if path.stem not in uses and folder == STARTER / "params":
                continue  # the package's own params, for a section that this project does without
            if path.suffix != ".yaml" or path.stem not in uses:
                names = [f"{name}.yaml" for name in uses]
                raise DigitlabError(f"{path}: {unknown('params file', path.name, names)}")
            self.files[path.stem] = read_file(path)
        for name, entries in *self.files.items(), *self.scoped.items():
            _check(entries, known, own.get(name, ()))
            for key, given in entries.items():
                if key not in uses[name]:
                    raise DigitlabError(
                        f"{given.origin}: {name} does not use {key}. "
                        f"It uses {', '.join(uses[name])}."
                    )

    def choose(self, section: Section, k: Any = None) -> Choice:
        own, defaults = section.own_keys, section.defaults
        common = self.files.get("common", {})
        # A parameter with a setting's name and another default is taken to mean something else.
        apart = {key for key in own if defaults[key] != getattr(Settings(), key, defaults[key])}
        given = {key: entry for key, entry in common.items() if key not in apart}
        given |= self.files.get(section.name, {})
        for key, entry in self.overrides.items():
            applies = (key in own) if key in self.set_as_own else (key not in apart)
            if applies:
                given[key] = entry
        given |= self.scoped.get(section.name, {})
        if k is not None:
            given["k"] = Given(k, COMMAND_LINE)
        given = {key: given[key] for key in section.keys if key in given}

        texts = defaults | {key: entry.value for key, entry in given.items()}
        with blamed(given):
            settings = Settings.pick({key: text for key, text in texts.items() if key not in own})
            injected = settings.model_dump(mode="json", include=set(section.keys) - own)
            injected |= {key: _like(defaults[key], key, given[key]) for key in given if key in own}
        values = {key: _plain((defaults | injected)[key]) for key in section.keys}

        remarks = [
            f"{key} is {setting_text(values[key])}, from {entry.origin}, and not "
            f"{setting_text(_plain(defaults[key]))} as in the parameters cell"
            for key, entry in given.items()
            if entry.origin != COMMAND_LINE
            and values[key] != _plain(defaults.get(key, values[key]))
        ] + [
            f"{key} is {setting_text(values[key])}, from the parameters cell. The {key} in "
            f"{common[key].origin} is the built-in setting; set this one in "
            f"params/{section.name}.yaml"
            for key in sorted(apart & common.keys() - given.keys())
        ]
        return Choice(settings, values, injected, given, remarks)


def _check(given: dict[str, Given], known: list[str], own: Collection[str]) -> None:
    for key, entry in given.items():
        if key not in known:
            raise DigitlabError(f"{entry.origin}: {unknown('setting', key, known)}")
    with blamed(given):
        Settings.pick({key: entry.value for key, entry in given.items() if key not in own})


def _like(default: Any, key: str, given: Given) -> Any:
    """A value of a notebook's own parameter, in the type of its default."""
    kind = type(default)
    if kind not in KINDS:
        return given.typed
    words = kind in (list, tuple) and default and all(isinstance(item, str) for item in default)
    try:
        value = given.typed if kind in (list, tuple, dict) and not words else given.value
        return TypeAdapter(kind, config={"allow_inf_nan": False}).validate_python(value)
    except ValidationError:
        raise SettingError(key, f"{key} must be {KINDS[kind]}, not {given.value!r:.80}.") from None


def _plain(value: Any) -> Any:
    return to_jsonable_python(sorted(value, key=repr) if isinstance(value, set) else value)


@contextmanager
def blamed(given: dict[str, Given]) -> Iterator[None]:
    """Add to an error in a setting the place where it was set."""
    try:
        yield
    except SettingError as error:
        origin = given[error.key].origin if error.key in given else "default settings"
        raise DigitlabError(f"{origin}: {error}") from None
