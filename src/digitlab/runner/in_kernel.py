"""What runs in a kernel's own process."""

import gc
import multiprocessing
import os
import shutil
import sys
import threading
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from digitlab.runner.reads import Recorder


def serve(
    pipe: Connection, address: Path, modules: list[str], folder: Path, variables: dict[str, Any]
) -> None:
    """Import `modules`, then be a Jupyter kernel for a notebook in `folder`."""
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    recorders: list[Recorder] = []
    threading.Thread(target=_answer, args=(pipe, address, recorders), daemon=True).start()
    try:
        for module in modules:
            with suppress(ImportError):  # the notebook that has it will report it, with its cell
                import_module(module)
        app = _initialised(address, variables)
    except Exception as error:
        pipe.send(RuntimeError(f"the kernel could not start: {error!r}"))
        raise
    gc.freeze()  # a collection would otherwise visit, and so copy, all that was inherited
    gc.set_threshold(20_000)
    gc.enable()
    # The notebook's own processes and imports work as they would in Jupyter.
    multiprocessing.set_start_method(None, force=True)
    os.environ.pop("PYTHONSAFEPATH", None)
    sys.path[:0] = str(folder), str(Path.cwd())
    recorders.append(Recorder())
    pipe.send(app.abs_connection_file)
    app.start()


def _initialised(address: Path, variables: dict[str, Any]) -> Any:
    from ipykernel.kernelapp import IPKernelApp

    # Over TCP it picks its own ports, so that two kernels cannot race for one.
    tcp, ipc = {"ip": "127.0.0.1"}, {"transport": "ipc", "ip": str(address)}
    app: Any = IPKernelApp.instance(
        **(tcp if sys.platform == "win32" else ipc),
        connection_file=f"{address}.json",
        exec_PYTHONSTARTUP=False,
        ignore_cwd=True,
    )
    app.user_ns = variables
    os.environ["IPYTHONDIR"] = str(address)  # none of the user's startup files
    app.initialize(["--HistoryManager.enabled=False", "--InlineBackend.figure_formats=retina"])
    return app


def _answer(pipe: Connection, address: Path, recorders: list[Recorder]) -> None:
    """Say what was read, when asked. The pipe closes however the build ends, and so must this."""
    with suppress(EOFError, OSError):
        while True:
            pipe.recv()
            pipe.send((dict(recorders[0].read), set(recorders[0].written)))
    shutil.rmtree(address.parent, ignore_errors=True)
    kill(os.getpid())


def kill(pid: int) -> None:
    """A process, with any that it started."""
    with suppress(psutil.Error):
        for process in *psutil.Process(pid).children(recursive=True), psutil.Process(pid):
            with suppress(psutil.Error):
                process.kill()
