"""The notebooks and params that a build uses: the current folder's, or else the package's."""

import ast
import json
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from digitlab.checksums import digest
from digitlab.errors import DigitlabError
from digitlab.homes import HOMES
from digitlab.settings import READING, own_keys

PACKAGE = Path(__file__).parents[1]
# A wheel holds a copy of the checkout's two folders.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parents[1]

NOTEBOOK_NAME = re.compile(r"\d+_(\w+)\.ipynb", re.ASCII)
# Libraries that a kernel may find already imported. A project's own modules are never among them.
LIBRARIES = "digitlab|matplotlib|numpy|pandas|scipy|seaborn|sklearn|statsmodels"
IMPORT = re.compile(
    rf"^(?:import|from) ((?:{LIBRARIES})\b[\w.]*)(?: import (\([\w,\s]*\)|[\w, ]*))?", re.MULTILINE
)


@dataclass(frozen=True)
class Section:
    name: str
    path: Path
    text: str  # of the notebook, read once so that an edit during a build cannot mislead it
    cells: list[tuple[str, str, list[str], Any]]  # type, source, tags and attached pictures
    defaults: dict[str, Any]  # of the parameters cell
    cost: float  # rough seconds, so that the longest sections start first
    built_in: bool  # whether C, alpha and the like mean what they mean in the manual
    shipped: str | None  # the checksum that its code had when it was released
    inputs: list[str] | None  # patterns of the files that it reads, if it declares them

    @cached_property
    def code_checksum(self) -> str:
        """Without the parameters, which are settings, or the empty cells that Jupyter leaves."""
        code = (
            text
            for kind, text, tags, _ in self.cells
            if kind == "code" and "parameters" not in tags
        )
        return digest(*filter(None, map(str.strip, code)))

    @property
    def is_edited(self) -> bool:
        """So is a notebook of the user's own."""
        return self.code_checksum != self.shipped

    @property
    def is_reusable(self) -> bool:
        """Is all known that its results depend on?"""
        return not self.is_edited or self.inputs is not None

    @cached_property
    def own_keys(self) -> set[str]:
        return own_keys(self.defaults, self.built_in)

    @property
    def markdown(self) -> list[str]:
        return [source for kind, source, *_ in self.cells if kind == "markdown"]

    @property
    def title(self) -> str:
        heading = next(filter(None, map(title_in, self.markdown)), None)
        return re.sub(r"([*`]+)(\S.*?)\1", r"\2", heading[1]).strip() if heading else self.name

    @property
    def code(self) -> str:
        return "\n".join(source for kind, source, *_ in self.cells if kind == "code")

    @property
    def keys(self) -> list[str]:
        """The settings that it uses."""
        keys = [*self.defaults, *(READING if "dataset" in self.defaults else ())]
        if any("solution" in tags for _, _, tags, _ in self.cells):
            keys.append("solutions")
        return list(dict.fromkeys(keys))

    @property
    def modules(self) -> set[str]:
        """The libraries' modules that it imports, with some names that are no modules."""
        found = set()
        for module, names in IMPORT.findall(self.code):
            for name in re.findall(r"\w+", names):
                home = HOMES.get(name, name) if module == "digitlab" else name
                found.add(f"{module}.{home}")
            found.add(module)
        return found

    @property
    def untagged(self) -> bool:
        """Does it set `k` where no build can change it?"""
        tagged = any("parameters" in tags for _, _, tags, _ in self.cells)
        return not tagged and bool(re.search(r"^k *(:.*)?=(?!=)", self.code, re.MULTILINE))


def title_in(markdown: str) -> re.Match[str] | None:
    """The first # heading. A comment in a block of code is none."""
    found = re.finditer(r"^(?s:```.*?^```|~~~.*?^~~~)|^ {0,3}# (.+)", markdown, re.MULTILINE)
    return next((match for match in found if match[1]), None)


def find_sections(root: Path = Path()) -> list[Section]:
    """A section is a notebook named like 01_name.ipynb."""
    sections: dict[str, Section] = {}
    for path in _notebooks(root / "notebooks") or _notebooks(STARTER / "notebooks"):
        name = path.stem.partition("_")[2]
        if name in sections or name.lower() in ("index", "handout", "common"):
            raise DigitlabError(f"{path}: the section name {name!r} is taken. Rename the notebook.")
        sections[name] = _read_section(name, path)
    return list(sections.values())


def params_folder(root: Path = Path()) -> Path:
    return root / "params" if (root / "params").is_dir() else STARTER / "params"


def copy_starter(folder: Path) -> tuple[list[Path], list[Path]]:
    """Copy the notebooks and params out. Returns the files written, and those already there."""
    written, present = [], []
    for source in _notebooks(STARTER / "notebooks") + sorted(STARTER.glob("params/*.yaml")):
        target = folder / source.relative_to(STARTER)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() or target.is_symlink():
            present.append(target)
        else:
            written.append(shutil.copyfile(source, target))
    return written, present


def _notebooks(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.ipynb") if NOTEBOOK_NAME.fullmatch(path.name))


def _read_section(name: str, path: Path) -> Section:
    try:
        text = path.read_text("utf-8-sig")
        notebook = json.loads(text)
        cells = [
            (
                cell["cell_type"],
                "".join(cell["source"]),
                cell["metadata"].get("tags", []),
                cell.get("attachments"),
            )
            for cell in notebook["cells"]
        ]
        about = notebook["metadata"].get("digitlab", {})
        cost, built_in = float(about.get("cost", 0)), bool(about.get("built_in_settings"))
    except (ValueError, KeyError, TypeError) as error:
        raise DigitlabError(f"{path}: this is not a valid notebook ({error}).") from None
    inputs = about.get("inputs")
    if not isinstance(inputs, list | None) or not all(
        isinstance(p, str) and p for p in inputs or []
    ):
        raise DigitlabError(f'{path}: inputs must be a list of paths, such as ["data/*.csv"].')
    parameters = "\n".join(source for _, source, tags, _ in cells if "parameters" in tags)
    defaults = _defaults(path, parameters)
    return Section(name, path, text, cells, defaults, cost, built_in, about.get("shipped"), inputs)


def _defaults(path: Path, source: str) -> dict[str, Any]:
    """Only plain values are allowed: one derived from a parameter would miss its override."""
    defaults = {}
    try:
        for statement in ast.parse(source).body:
            match statement:
                case ast.Assign([ast.Name(key)], value) | ast.AnnAssign(
                    ast.Name(key), _, ast.expr() as value
                ):
                    defaults[key] = ast.literal_eval(value)
                case _:
                    raise ValueError(statement)
    except SyntaxError, ValueError:
        raise DigitlabError(
            f"{path}: the parameters cell may hold only plain values, such as `k = 3`."
        ) from None
    return defaults
