"""Failures that a user can fix. The command line prints them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

TOO_LARGE = "the values are too large to square. Divide them by a constant."


class DigitlabError(Exception):
    """Its message names the place, the cause and, where there is one, the remedy."""


class SettingError(DigitlabError):
    """One setting is at fault. The build adds the file that it came from."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """Say that `word` is unknown, with the nearest known word or else all of them."""
    by_lower = {name.lower(): name for name in known}
    if near := get_close_matches(word.lower(), by_lower, n=1):
        return f"unknown {kind} {word!r}. Did you mean {by_lower[near[0]]!r}?"
    return f"unknown {kind} {word!r}. Choose from: {', '.join(by_lower.values())}."


class FitError(DigitlabError, ValueError):
    """These rows cannot be fitted. It stops one section, and the others are still built.

    scikit-learn expects a ValueError for that.
    """


class ConvergenceError(DigitlabError, ValueError):
    """A fit stopped short of its optimum, which fails a build."""


def in_use(path: object, error: OSError) -> DigitlabError:
    """Windows cannot replace a file that is open, and names the new file in its error."""
    return DigitlabError(
        f"{path}: it cannot be replaced ({error.strerror}), so nothing was changed. If it is open "
        "in another program, such as Excel, close it and try again."
    )


@contextmanager
def explained() -> Iterator[None]:
    """A file that is missing, locked or too large for its disk is a user's to fix too."""
    try:
        yield
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise DigitlabError(f"{place}{error.strerror or error}.") from None
