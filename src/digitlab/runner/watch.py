"""Rebuilds the report whenever one of its inputs is saved, and has the browser reload it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from watchfiles import watch as changes_in

from digitlab.errors import DigitlabError, explained
from digitlab.runner.build import Builder
from digitlab.runner.project import find_sections
from digitlab.runner.reads import Stamp, stamp
from digitlab.site.preview import Preview


def watch(
    builder: Builder,
    names: Sequence[str],
    assignments: Sequence[str],
    port: int | None,
    show: Callable[[str], None],
) -> None:
    """Until it is interrupted. `show` gets the address once there is something to see."""
    preview, saved = Preview(builder.out, port), Inputs(builder)
    builder.tell(f"Serving {builder.out} at {preview.address}. Ctrl-C stops.")
    for n_builds, _ in enumerate(saved):
        start, failure = time.monotonic(), None
        preview.announce("building")
        try:
            with explained():
                n_built = builder.build(names, assignments)
            builder.tell(f"Built in {time.monotonic() - start:.1f} s" if n_built else "Up to date")
        except DigitlabError as error:
            builder.tell(failure := f"Error: {error}")
        saved.failed = failure is not None
        preview.announce("failed" if failure else "built", failure or "")
        if not n_builds:
            show(preview.address)
        with suppress(DigitlabError, OSError, EOFError):  # the next build will say what is wrong
            builder.kernels(find_sections()).keep_ready(min(builder.cores + 1, 3))


class Inputs:
    """Yields at once, and then whenever a file that builds depend on has changed."""

    def __init__(self, builder: Builder) -> None:
        self.builder, self.failed = builder, False

    def __iter__(self) -> Iterator[None]:
        while True:
            self.failed = False
            before = self._stamps()
            yield
            # Inputs that this build found are taken as they are now. The others may have been
            # saved while it ran, which the first time-out below notices.
            before = self._stamps() | before
            folders = {Path.cwd(), *(path.parent for path in before)}
            waits = changes_in(
                *filter(Path.is_dir, folders),
                recursive=False,
                rust_timeout=500,
                yield_on_timeout=True,
            )
            for _ in waits:
                if any(before.get(path) != now for path, now in self._stamps().items()):
                    break

    def _stamps(self) -> dict[Path, Stamp | list[str]]:
        folders = ["params", "notebooks"]
        # A failed build cannot say what it would have read, so anything near may be the remedy.
        patterns = [f"{folder}/[!.]*" for folder in folders] + self.failed * ["[!.]*.*"]
        found = (path for pattern in patterns for path in Path.cwd().glob(pattern))
        return {
            path: _look(path)
            for path in {*found, *self.builder.inputs, *map(Path.cwd().joinpath, folders)}
        }


def _look(path: Path) -> Stamp | list[str]:
    return sorted(entry.name for entry in path.glob("[!._]*")) if path.is_dir() else stamp(path)
