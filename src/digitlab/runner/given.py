"""Settings as they were typed, in a params file or after `--set`, each with its place."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from digitlab.errors import DigitlabError
from digitlab.settings import setting_text

COMMAND_LINE = "command line"
ENCLOSED = "[]", "{}", '""'
WORDS = {"true": True, "false": False, "null": None, "none": None, "auto": None, "~": None}


@dataclass(frozen=True)
class Given:
    value: Any  # text, or a list of it
    origin: str
    node: yaml.Node | None = None

    @property
    def typed(self) -> Any:
        """With numbers as numbers, to any depth, for a parameter whose default shows no types."""
        try:
            return _typed(self.node or yaml.ScalarNode("", self.value))
        except RecursionError, TypeError:
            raise DigitlabError(f"{self.origin}: this is not a plain value.") from None


def parse_assignments(assignments: Sequence[str]) -> dict[str, Given]:
    given: dict[str, Given] = {}
    for typed in assignments:
        key, equals, text = (part.strip() for part in typed.partition("="))
        if not equals:
            raise DigitlabError(f"{COMMAND_LINE}: write KEY=VALUE, as in k=7, not {typed!r}.")
        if key in given:
            raise DigitlabError(f"{COMMAND_LINE}: {key} is set twice. Keep one.")
        node = _compose(text, COMMAND_LINE) if text[:1] + text[-1:] in ENCLOSED else None
        given[key] = Given(_value(node) if text[:1] != "{" and node else text, COMMAND_LINE, node)
    return given


def assignment(key: str, value: Any, is_own: bool) -> str:
    """What `parse_assignments` reads back as this value. Text is quoted where it would change."""
    text = setting_text(value)
    if isinstance(value, str):
        is_retyped = is_own and Given(text, COMMAND_LINE).typed != text
        if is_retyped or text != text.strip() or text[:1] + text[-1:] in ENCLOSED:
            text = json.dumps(text, ensure_ascii=False)
    return f"{key}={text}"


def read_file(path: Path) -> dict[str, Given]:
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
        given[key] = Given(_value(node), origin, node)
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


def _typed(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_typed(item) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {_typed(key): _typed(item) for key, item in node.value}
    if getattr(node, "style", None):  # quoted
        return node.value
    for kind in int, float:
        with suppress(ValueError):
            if math.isfinite(number := kind(node.value)):
                return number
    return WORDS.get(node.value.lower(), node.value)
