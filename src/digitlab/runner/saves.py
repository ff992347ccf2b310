"""When the watch is to build again: on any save in the project, but not on a notebook's own."""

import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from watchfiles import DefaultFilter
from watchfiles import watch as changes_in

from digitlab.checksums import Stamp, stamp
from digitlab.runner.folder import STATE
from digitlab.runner.workspace import NAME

IGNORED = *DefaultFilter.ignore_dirs, ".ipynb_checkpoints", ".ruff_cache", NAME, STATE
SOURCE = ".py", ".ipynb", ".yaml"  # which people write, and notebooks seldom do
MAX_ECHOES = 4  # builds in a row that only changes during the one before have set off


def saves(out: Path, inputs: Callable[[], Mapping[Path, Stamp]]) -> Iterator[None]:
    """Yields at once, and then whenever there is reason to build. The caller builds in between.

    `inputs` gives the data and declared files, as the last build saw them. Some may lie outside.

    A file that changes during a build may be a user's save or a notebook's output, so it gets one
    more build. If that one changes it too, and it is no known input, it is taken for an output for
    as long as every build changes it.
    """
    root, out = Path.cwd().resolve(), out.resolve()
    is_watched = DefaultFilter(ignore_dirs=IGNORED)

    def matters(change: object, name: str) -> bool:
        path = Path(name)
        is_output = path.is_relative_to(out) and not root.is_relative_to(out)
        return not is_output and is_watched(change, str(path.relative_to(root)))  # type: ignore[arg-type]

    batches = changes_in(
        root,
        watch_filter=matters,
        rust_timeout=250,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    next(batches)  # from here on nothing is missed
    outputs, n_echoes = set[Path](), 0
    while True:
        yield
        ended, known = time.time_ns(), inputs()
        seen = {path: before for path, before in known.items() if not path.is_relative_to(root)}
        changed = {Path(name) for _, name in next(batches)}
        during = {path for path in changed if (stamp(path) or (0, 0))[0] <= ended}
        outputs &= during
        if n_echoes:
            outputs |= {path for path in during if path.suffix not in SOURCE and path not in known}
        if changed == during and during - outputs and n_echoes < MAX_ECHOES:
            n_echoes += 1
            continue
        n_echoes, changed = 0, changed - during
        while not changed and all(stamp(path) == before for path, before in seen.items()):
            changed = {Path(name) for _, name in next(batches)}
