"""Live bars on a terminal, and plain lines in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from digitlab.terminal import tell


class Display(Progress):
    def __init__(self, total: int) -> None:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        super().__init__(*columns, transient=True, disable=not sys.stdout.isatty())
        self.total, self.n_done = total, 0
        self.said, self.counting = set[str](), threading.Lock()

    def stop(self) -> None:
        if not self.disable:  # rich would print an empty line
            super().stop()

    def warn(self, text: str) -> None:
        tell(text, err=True)

    def say_once(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            tell(line)

    @contextmanager
    def following(self, name: str, reason: str) -> Iterator[Callable[[float], None]]:
        """Yields a function to call with the share of the section that is done."""
        task, start = self.add_task(name, total=1), time.monotonic()
        yield lambda share: self.update(task, completed=share)
        self.remove_task(task)
        with self.counting:
            self.n_done += 1
            line = f"[{self.n_done}/{self.total}] {name} ran in {time.monotonic() - start:.1f} s"
        tell(f"{line}: {reason}")
