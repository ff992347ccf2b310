"""The notebooks and params that a build uses: the current folder's, or else the package's."""

import ast
import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from digitlab.errors import DigitlabError
from digitlab.settings import READING

PACKAGE = Path(__file__).parents[1]
# A wheel holds a copy of the checkout's two folders.
STARTER = PACKAGE / "starter" if (PACKAGE / "starter").is_dir() else PACKAGE.parents[1]

NOTEBOOK_NAME = re.compile(r"\d+_(\w+)\.ipynb", re.ASCII)
OWN_IMPORT = re.compile(r"^from digitlab[\w.]* import (\([\w,\s]*\)|[\w, ]*)", re.MULTILINE)


@dataclass(frozen=True)
class Section:
    name: str
    text: str  # of the notebook, read once so that an edit during a build cannot mislead it
    cells: list[tuple[str, str, list[str]]]  # type, source and tags: what decides the outputs
    defaults: dict[str, Any]  # of the parameters cell
    cost: float  # rough seconds, so that the longest sections start first

    @property
    def title(self) -> str:
        prose = "\n".join(source for kind, source, _ in self.cells if kind == "markdown")
        heading = re.search(r"^# (.+)", prose, re.MULTILINE)
        return heading[1].strip() if heading else self.name

    @property
    def keys(self) -> list[str]:
        """The settings that it uses."""
        return list(
            dict.fromkeys([*self.defaults, *(READING if "dataset" in self.defaults else ())])
        )

    @property
    def own_imports(self) -> list[str]:
        code = "\n".join(source for kind, source, _ in self.cells if kind == "code")
        return [match[0] for match in OWN_IMPORT.finditer(code)]


def find_sections() -> list[Section]:
    """A section is a notebook named like 01_name.ipynb."""
    sections: dict[str, Section] = {}
    for path in _notebooks(Path("notebooks")) or _notebooks(STARTER / "notebooks"):
        name = path.stem.partition("_")[2]
        if name in (*sections, "index", "common"):
            raise DigitlabError(f"{path}: the section name {name!r} is taken. Rename the notebook.")
        sections[name] = _read_section(name, path)
    return list(sections.values())


def params_folder() -> Path:
    return Path("params") if Path("params").is_dir() else STARTER / "params"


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
            (cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("tags", []))
            for cell in notebook["cells"]
        ]
        cost = float(notebook["metadata"].get("digitlab", {}).get("cost", 0))
    except (ValueError, KeyError, TypeError) as error:
        raise DigitlabError(f"{path}: this is not a valid notebook ({error}).") from None
    parameters = "\n".join(source for _, source, tags in cells if "parameters" in tags)
    return Section(name, text, cells, _defaults(path, parameters), cost)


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
    except (SyntaxError, ValueError):
        raise DigitlabError(
            f"{path}: the parameters cell may hold only plain values, such as `k = 3`."
        ) from None
    return defaults
