"""The same work on each of many pictures, on all cores."""

import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any

from digitlab.models.pixels import row_blocks

MANY = 1000  # from which processes repay their start. On small pictures threads only take turns.


def each[T](work: Callable[..., T], *columns: Any) -> list[T]:
    """As `map`, with a progress bar on a terminal."""
    from joblib import Parallel, delayed
    from rich.console import Console
    from rich.progress import track

    n = len(columns[0])
    batches = row_blocks(n, min(128, n // 16 + 1))
    in_processes = n >= MANY and sys.platform != "win32"  # where, under Wine, they hang
    quiet = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    options: Any = {"backend": "loky", **quiet} if in_processes else {"backend": "threading"}
    with warnings.catch_warnings():  # so that the batches' filter does not outlast them
        done = Parallel(-1, return_as="generator", max_nbytes=None, **options)(
            delayed(_batch)(work, *(column[rows] for column in columns)) for rows in batches
        )
        if sys.stderr.isatty() and n > 16:
            bar = {"console": Console(stderr=True), "transient": True}
            done = track(done, "Reading pictures", len(batches), **bar)  # type: ignore[arg-type]
        return [result for results in done for result in results]


def _batch[T](work: Callable[..., T], *columns: Any) -> list[T]:
    # Pillow warns of sizes that are refused anyway, and of a camera's damaged notes.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    return list(map(work, *columns, strict=True))
