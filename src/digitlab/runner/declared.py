"""The files that a notebook's page depends on, besides its data: those it declares or shows.

Nothing can know all that a notebook reads, so nothing tries to.
"""

import glob
import mimetypes
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote

from digitlab.checksums import digest, file_digest
from digitlab.errors import DigitlabError
from digitlab.runner.project import Section

# An image in HTML that is neither on the web nor held within its address.
LOCAL_IMAGE = re.compile(r"""(<img\b[^>]*?\bsrc=)(["'])(?!data:|https?:|//)(.*?)\2""", re.I)


def matching(pattern: str) -> list[Path]:
    """From the project's folder. A folder stands for every file below it."""
    start = Path(pattern).expanduser()
    names = [start] if start.exists() else _glob(str(start))
    below = (_glob(f"{glob.escape(str(name))}/**", hidden=True) for name in names if name.is_dir())
    found = set(names).union(*below)
    return sorted(file for file in found if file.is_file() and "__pycache__" not in file.parts)


def _glob(pattern: str, hidden: bool = False) -> list[Path]:
    """Unlike `Path.glob`, it takes an absolute pattern, and follows links."""
    return list(map(Path, glob.glob(pattern, recursive=True, include_hidden=hidden)))  # noqa: PTH207


def declared_checksums(section: Section) -> dict[str, str]:
    """By pattern. A file that appears or goes changes its pattern's checksum too."""
    return {
        pattern: digest([(file.as_posix(), file_digest(file)) for file in matching(pattern)])
        for pattern in section.inputs or []
    }


def shown_pictures(section: Section, markdown: str) -> dict[str, Path]:
    """The picture files that one of its Markdown cells shows, by their names there."""
    if not re.search(r"!\[|<img", markdown, re.IGNORECASE):
        return {}
    import mistune

    to_html = mistune.Markdown(mistune.HTMLRenderer(escape=False, allow_harmful_protocols=True))
    names = (unquote(unescape(found[2])) for found in LOCAL_IMAGE.findall(str(to_html(markdown))))
    return {
        name: section.path.parent / name for name in names if not name.startswith("attachment:")
    }


def media_type(section: Section, name: str, path: Path) -> str:
    kind = mimetypes.guess_type(name)[0] or ""
    if not path.is_file() or not kind.startswith("image/"):
        raise DigitlabError(f"{section.path}: it shows {name}, but {path} is no picture.")
    return kind
