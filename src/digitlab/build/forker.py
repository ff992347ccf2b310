"""A process that imports the libraries once, then forks a kernel for each line of its input.

Imports take longer than most sections' work, and a fork inherits them. When its input closes,
as it does however the build ends, it kills its whole process group.
"""

import gc
import json
import os
import shutil
import signal
import sys
from contextlib import suppress

from ipykernel.kernelapp import IPKernelApp


def serve(runtime_folder: str, imports: list[str]) -> None:
    try:
        for statement in imports:
            with suppress(Exception):  # the notebook that has it will report it, with its cell
                exec(statement, {})
        gc.freeze()  # a collection in a kernel would otherwise copy the shared pages
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # ended kernels vanish without a wait
        for line in sys.stdin:
            if pid := os.fork():
                print(pid, flush=True)
            else:
                _become_kernel(**json.loads(line))
    finally:
        shutil.rmtree(runtime_folder, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)


def _become_kernel(connection_file: str, environment: dict[str, str]) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in 0, 1, 2:
            os.dup2(nowhere, stream)
        os.environ.update(environment)
        IPKernelApp.launch_instance(["-f", connection_file, "--HistoryManager.enabled=False"])
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2:])
