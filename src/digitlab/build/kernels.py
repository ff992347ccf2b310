"""Starts and stops a build's kernels, always from this interpreter and never a kernelspec."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from digitlab.errors import DigitlabError

# One BLAS thread a kernel: sections share the cores, and sums come out the same for any --jobs.
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Kernels:
    def __init__(self, imports: Iterable[str]) -> None:
        """Return at once, while `imports` run in the background."""
        # A socket's path may have only about 100 characters.
        parent = None if len(os.fsencode(tempfile.gettempdir())) < 60 else "/tmp"
        self.folder = Path(tempfile.mkdtemp(prefix="digitlab-", dir=parent))
        environment = {
            **os.environ,
            **dict.fromkeys(THREADS, "1"),
            "IPYTHONDIR": str(self.folder),  # none of the user's startup files
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "PYTHONHASHSEED": "0",
        }
        self._forker = subprocess.Popen(
            [sys.executable, "-P", "-m", "digitlab.build.forker", self.folder, *sorted(imports)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=environment,
            start_new_session=True,
        )
        self._turn = threading.Lock()
        self._running: set[int] = set()

    def start(self, connection_file: str, environment: dict[str, str]) -> int:
        """The new kernel's process id."""
        assert self._forker.stdin
        assert self._forker.stdout
        request = json.dumps({"connection_file": connection_file, "environment": environment})
        try:
            with self._turn:
                self._forker.stdin.write(request.encode() + b"\n")
                pid = int(self._forker.stdout.readline())
        except (BrokenPipeError, ValueError):
            raise DigitlabError(
                "the kernel could not start, or was killed as it started."
            ) from None
        self._running.add(pid)
        return pid

    def is_alive(self, pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return self._forker.poll() is None

    def stop(self, pid: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        while self.is_alive(pid):
            time.sleep(0.005)
        self._running.discard(pid)

    def close(self) -> None:
        for pid in list(self._running):
            self.stop(pid)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._forker.pid, signal.SIGKILL)
        self._forker.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
