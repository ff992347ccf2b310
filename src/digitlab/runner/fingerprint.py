"""Checksums of the code that sections are run and rendered by."""

import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from digitlab.checksums import digest, file_digest
from digitlab.runner.project import PACKAGE
from digitlab.version import __version__

# Those that can change a result or a page.
LIBRARIES = """numpy scipy pandas scikit-learn statsmodels matplotlib seaborn pillow pyarrow
    papermill ipykernel ipython nbformat nbconvert mistune math-core jinja2"""


@cache
def versions() -> dict[str, str]:
    own = {"digitlab": __version__, "Python": platform.python_version()}
    return own | {name: metadata.version(name) for name in LIBRARIES.split()}


@cache
def source_digest() -> str:
    """What results depend on. The code in site/ only renders them."""
    return _of(path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE / "site")


@cache
def article_digest() -> str:
    """What turns an executed notebook into an article."""
    patterns = "site/*.py", "site/templates/article.*", "page/explorers/*.j[s2]"
    return digest(versions(), _of(path for pattern in patterns for path in PACKAGE.glob(pattern)))


def _of(files: Iterable[Path]) -> str:
    return digest(
        sorted((path.relative_to(PACKAGE).as_posix(), file_digest(path)) for path in files)
    )
