"""Rebuilds the report whenever something is saved, and has the browser reload it."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from digitlab.errors import DigitlabError, explained
from digitlab.runner.build import Builder
from digitlab.runner.project import find_sections
from digitlab.runner.saves import saves
from digitlab.site.preview import Preview


def watch(
    builder: Builder,
    names: Sequence[str],
    assignments: Sequence[str],
    port: int | None,
    show: Callable[[str], None],
) -> None:
    """Until it is interrupted. `show` gets the address once there is something to see."""
    preview = Preview(builder.out, port)
    saved = saves(builder.out, lambda: builder.planner.known_inputs() if builder.planner else {})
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
        preview.announce("failed" if failure else "built", failure or "")
        if not n_builds:
            show(preview.address)
        with suppress(DigitlabError, OSError, EOFError):  # the next build will say what is wrong
            builder.kernels(find_sections()).keep_ready(min(builder.cores + 1, 3))
