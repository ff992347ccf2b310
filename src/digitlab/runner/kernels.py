"""Starts and stops a build's kernels, always from this interpreter and never a kernelspec."""

import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from digitlab.runner import in_kernel

# Imports take longer than most sections' work. A fork server makes them once for all kernels, but
# Windows cannot fork, and on macOS a forked kernel can abort.
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"
KERNEL_MODULES = "digitlab.runner.in_kernel", "ipykernel.kernelapp", "ipykernel.debugger"

# One BLAS thread a kernel, so that sums come out the same for any --jobs.
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ENVIRONMENT = dict.fromkeys(THREADS, "1") | {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONHASHSEED": "0",
    "PYTHONSAFEPATH": "1",  # a project's own random.py must not stand in for Python's
}


class Kernel:
    def __init__(self, context: Any, *arguments: Any) -> None:
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=in_kernel.serve, args=(theirs, *arguments))
        with _inherited():
            self.process.start()
        theirs.close()

    def connection_file(self) -> str:
        """Waits until the kernel is ready."""
        if isinstance(answer := self.pipe.recv(), Exception):
            raise answer
        return str(answer)

    def define(self, variables: dict[str, Any]) -> None:
        """For its notebook to find, with no cell that sets them."""
        self.pipe.send(variables)
        self.pipe.recv()

    def is_alive(self) -> bool:
        return not wait([self.process.sentinel], 0)

    def stop(self) -> None:
        if self.is_alive():
            in_kernel.kill(self.process.pid)
            wait([self.process.sentinel])


class Kernels:
    def __init__(self, modules: Iterable[str], folder: Path) -> None:
        """Return at once, while `modules` are imported in the background.

        `folder` holds the notebooks.
        """
        if sys.platform != "win32" and len(os.fsencode(tempfile.gettempdir())) > 60:
            tempfile.tempdir = "/tmp"  # a socket's path may have only about 100 characters
        self._sockets, self._numbers = Path(tempfile.mkdtemp(prefix="digitlab-")), count()
        modules = [*KERNEL_MODULES, *sorted(modules)]
        self._arguments = modules, folder.absolute()
        self._context = multiprocessing.get_context(START_METHOD)
        self._lock, self._closed = threading.Lock(), False
        self._spare: list[Kernel] = []
        self._busy: list[Kernel] = []
        if START_METHOD == "forkserver":
            from multiprocessing import forkserver

            forkserver.set_forkserver_preload(["digitlab.runner.preloading", *modules])
            with _inherited(), _silenced():
                forkserver.ensure_running()

    def keep_ready(self, n: int) -> None:
        """Start kernels before they are needed."""
        with self._lock:
            self._spare = [spare for spare in self._spare if spare.is_alive()]
            while len(self._spare) < n and not self._closed:
                address = self._sockets / str(next(self._numbers))
                self._spare.append(Kernel(self._context, address, *self._arguments))

    def take(self) -> Kernel:
        while not self._closed:
            self.keep_ready(1)
            with self._lock:
                if self._spare:
                    self._busy.append(self._spare.pop(0))
                    return self._busy[-1]
        raise EOFError

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Stop the kernels that are at work, and start none within this block."""
        self._closed = True
        with self._lock:
            while self._busy:
                self._busy.pop().stop()
        yield
        self._closed = False

    def close(self) -> None:
        self._busy += self._spare
        with self.stopped():
            shutil.rmtree(self._sockets, ignore_errors=True)


@contextmanager
def _inherited() -> Iterator[None]:
    """`multiprocessing` gives a new process this one's environment, and takes no other."""
    before = dict(os.environ)
    os.environ.update(ENVIRONMENT)
    try:
        yield
    finally:
        for key in ENVIRONMENT.keys() - before.keys():
            del os.environ[key]
        os.environ.update(before)


@contextmanager
def _silenced() -> Iterator[None]:
    """The fork server inherits these streams, and would answer Ctrl-C with a traceback."""
    streams = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        try:
            for stream in streams:
                os.dup2(nowhere.fileno(), stream)
            yield
        finally:
            for stream, saved in streams.items():
                os.dup2(saved, stream)
                os.close(saved)
