"""Each section's settings, from `--set`, its own params file and `common.yaml`, in that order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, create_model

from digitlab.build.project import STARTER, Section
from digitlab.errors import DigitlabError, SettingError, unknown
from digitlab.settings import Settings

COMMAND_LINE = "command line"


@dataclass(frozen=True)
class Given:
    value: Any  # text, or a list of it
    origin: str


@dataclass(frozen=True)
class Choice:
    """The settings of one section."""

    settings: Settings
    keys: list[str]  # that it uses
    given: dict[str, Given]

    @property
    def values(self) -> dict[str, Any]:
        every = self.settings.model_dump(mode="json")
        return {key: every[key] for key in self.keys}


class Params:
    """All that the user gave, checked as it is read."""

    def __init__(self, folder: Path, sections: list[Section], assignments: Sequence[str]) -> None:
        self.schema = _schema(sections)
        self.overrides = self._checked(parse_assignments(assignments))
        self.files: dict[str, dict[str, Given]] = {}
        uses = {"common": list(self.schema.model_fields)} | {s.name: s.keys for s in sections}
        for path in sorted(folder.glob("[!.]*.y*ml")):
            if path.stem not in uses and folder == STARTER / "params":
                continue  # the package's own params, for a section that this project does without
            if path.suffix != ".yaml" or path.stem not in uses:
                names = [f"{name}.yaml" for name in uses]
                raise DigitlabError(f"{path}: {unknown('params file', path.name, names)}")
            self.files[path.stem] = self._checked(_read_file(path))
            for key, given in self.files[path.stem].items():
                if key not in uses[path.stem]:
                    raise DigitlabError(
                        f"{given.origin}: {path.stem} does not use {key}. "
                        f"It uses {', '.join(uses[path.stem])}."
                    )

    def choose(self, section: Section, k: int | None = None) -> Choice:
        given = self.files.get("common", {}) | self.files.get(section.name, {}) | self.overrides
        if k is not None:
            given = given | {"k": Given(k, COMMAND_LINE)}
        given = {key: given[key] for key in section.keys if key in given}
        with blamed(given):
            settings = self.schema.pick(section.defaults | {k: g.value for k, g in given.items()})
        return Choice(settings, section.keys, given)

    def _checked(self, given: dict[str, Given]) -> dict[str, Given]:
        for key, entry in given.items():
            if key not in self.schema.model_fields:
                raise DigitlabError(
                    f"{entry.origin}: {unknown('setting', key, self.schema.model_fields)}"
                )
        with blamed(given):
            self.schema.pick({key: entry.value for key, entry in given.items()})
        return given


@contextmanager
def blamed(given: dict[str, Given]) -> Iterator[None]:
    """Add to an error in a setting the place where it was set."""
    try:
        yield
    except SettingError as error:
        origin = given[error.key].origin if error.key in given else "default settings"
        raise DigitlabError(f"{origin}: {error}") from None


def parse_assignments(assignments: Sequence[str]) -> dict[str, Given]:
    given: dict[str, Given] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise DigitlabError(f"{COMMAND_LINE}: write KEY=VALUE, as in k=7, not {assignment!r}.")
        if key in given:
            raise DigitlabError(f"{COMMAND_LINE}: {key} is set twice. Keep one.")
        is_list = text.startswith("[") and text.endswith("]")
        given[key] = Given(_value(_compose(text, COMMAND_LINE)) if is_list else text, COMMAND_LINE)
    return given


def _schema(sections: list[Section]) -> type[Settings]:
    """The known settings, and any of a user's own notebook, typed by their defaults."""
    kinds = {bool: "true or false", int: "a whole number", float: "a number", list: "a list"}
    extra: dict[str, Any] = {
        key: (
            type(default) if type(default) in kinds else str | None,
            Field(default, description=kinds.get(type(default), "text")),
        )
        for section in sections
        for key, default in section.defaults.items()
        if key not in Settings.model_fields
    }
    return create_model("Settings", __base__=Settings, **extra) if extra else Settings


def _read_file(path: Path) -> dict[str, Given]:
    """Values stay text, for the schema to type: YAML's own rules misread `1e-3` and `08`."""
    document = _compose(path.read_bytes(), str(path))
    if document is None or document.value == "":
        return {}
    if not isinstance(document, yaml.MappingNode):
        raise DigitlabError(
            f"{path}, line {document.start_mark.line + 1}: each line must be `key: value`, with a "
            f"space after the colon, not {str(_value(document))[:40]!r}."
        )
    given: dict[str, Given] = {}
    for key_node, node in document.value:
        key, origin = str(_value(key_node)), f"{path}, line {key_node.start_mark.line + 1}"
        if key in given:
            raise DigitlabError(
                f"{origin}: {key} is set twice, first at {given[key].origin}. Keep one."
            )
        given[key] = Given(_value(node), origin)
    return given


def _compose(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        assert mark is not None
        # YAML takes `k:3` or `k = 3` for the start of a long key, and stumbles only lines later.
        lines = (mark.buffer or "").rstrip("\0").split("\n")[: mark.line + 1]
        slips = (i for i, line in enumerate(lines) if re.match(r"\w+ *(:\S|=)", line))
        number = next(slips, len(lines) - 1)
        raise DigitlabError(
            f"{origin}, line {number + 1}: broken YAML at {lines[number].strip()[:60]!r} "
            f"({error.problem}). Each line must be `key: value`, with a space after the colon."
        ) from None
    except yaml.YAMLError:
        raise DigitlabError(f"{origin}: this is not UTF-8 text. Save it as UTF-8.") from None


def _value(node: yaml.Node) -> Any:
    """Settings are flat, so of anything nested only enough is kept for the schema to refuse."""
    if isinstance(node, yaml.SequenceNode):
        return [item.value if isinstance(item, yaml.ScalarNode) else [] for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): "…" for key, _ in node.value}
    return node.value
