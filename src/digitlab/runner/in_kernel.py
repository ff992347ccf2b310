"""What runs in a kernel's own process."""

import gc
import multiprocessing
import os
import shutil
import sys
import sysconfig
import threading
from contextlib import suppress
from importlib import import_module, machinery
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil


def serve(pipe: Connection, address: Path, modules: list[str], folder: Path) -> None:
    """Import `modules`, then be a Jupyter kernel for a notebook in `folder`."""
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    variables: dict[str, Any] = {}
    threading.Thread(target=_answer, args=(pipe, address, variables), daemon=True).start()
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
    sys.path_hooks.insert(0, _finder)
    pipe.send(app.abs_connection_file)
    app.start()


class FromSource(machinery.SourceFileLoader):
    """Python trusts bytecode by its source's size and second, and so can miss a quick edit."""

    def path_stats(self, path: str) -> Any:
        raise OSError  # so that none is read or written


def _finder(folder: str) -> machinery.FileFinder:
    """For the user's own modules."""
    libraries = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    if folder.startswith((*libraries, str(Path(__file__).parents[1]))) or not Path(folder).is_dir():
        raise ImportError(folder)
    compiled = machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES
    return machinery.FileFinder(folder, compiled, (FromSource, machinery.SOURCE_SUFFIXES))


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


def _answer(pipe: Connection, address: Path, variables: dict[str, Any]) -> None:
    """Define what the build sends. The pipe closes however the build ends, and so must this."""
    with suppress(EOFError, OSError):
        while True:
            variables.update(pipe.recv())
            pipe.send(None)
    shutil.rmtree(address.parent, ignore_errors=True)
    kill(os.getpid())


def kill(pid: int) -> None:
    """A process, with any that it started."""
    with suppress(psutil.Error):
        for process in *psutil.Process(pid).children(recursive=True), psutil.Process(pid):
            with suppress(psutil.Error):
                process.kill()
