"""Runs one notebook with papermill, and says in a line why if it fails."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty
from types import SimpleNamespace
from typing import Any

import nbformat
import papermill
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.channels import AsyncZMQSocketChannel
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.translators import PythonTranslator

from digitlab.errors import DigitlabError
from digitlab.runner.kernels import Kernel, Kernels
from digitlab.runner.plan import Job

logging.getLogger("papermill").disabled = True  # its failures are reported here instead

# A kernel that dies is noticed at once. A time limit would only fail a build that was paused.
NEVER = 10**6
OWN_ERRORS = "DigitlabError", "SettingError", "ConvergenceError"


class Outputs(AsyncZMQSocketChannel):
    async def get_msg(self, timeout: float | None = None) -> dict[str, Any]:  # type: ignore[override]
        """An exception may choose to show no traceback, which a notebook cannot hold."""
        message = await super().get_msg(timeout)
        if message["msg_type"] == "error":
            message["content"]["traceback"] = message["content"].get("traceback") or []
        return message


class Client(AsyncKernelClient):
    iopub_channel_class: Any = Outputs

    async def is_alive(self) -> bool:
        manager: Any = self.parent
        return bool(manager.running.is_alive())

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Until outputs get through. The library's own would then wait 0.2 s more, for silence."""
        while await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                await self.get_iopub_msg(timeout=0.2)
                return
        raise EOFError


class Manager(AsyncKernelManager):
    """Presents a kernel that is already running to papermill."""

    has_kernel = True

    def __init__(self, kernel: Kernel) -> None:
        super().__init__(connection_file=kernel.connection_file(), client_factory=Client)
        self.load_connection_file()
        self.running, self.connection = kernel, super().client()

    def client(self, **_: Any) -> Any:
        return self.connection

    async def is_alive(self) -> bool:  # type: ignore[override]
        return self.running.is_alive()


def execute(
    job: Job,
    kernels: Kernels,
    for_page: dict[str, Any],
    failures: Path,
    advance: Callable[[float], None],
) -> tuple[Any, str | None]:
    """The executed notebook, and any reason why it is unfit. `page.begin` is given `for_page`.

    If it fails, what did run is saved in the folder `failures`.
    """
    notebook: Any = nbformat.reads(job.section.text, as_version=4)  # type: ignore[no-untyped-call]
    if not job.choice.values.get("solutions", True):
        notebook.cells = [c for c in notebook.cells if "solution" not in c.metadata.get("tags", [])]
    n_cells, reached, cause = len(notebook.cells), 0, None
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    running, errors = [notebook], []

    def on_cell_start(cell: NotebookNode, **_: Any) -> None:
        nonlocal reached
        reached += "injected-parameters" not in cell.metadata.get("tags", [])
        advance(reached / n_cells)

    def on_cell_error(cell: NotebookNode, execute_reply: Any, **_: Any) -> None:
        # An exception that `set_custom_exc` handles leaves no output, but still ends the run.
        if "raises-exception" not in cell.metadata.get("tags", []):
            errors.append(SimpleNamespace(**execute_reply["content"]))

    kernel = manager = None
    try:
        manager = Manager(kernel := kernels.take())
        kernel.define({"_digitlab_build": for_page})
        with suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(
                notebook,
                None,
                job.choice.injected,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                start_timeout=NEVER,
                iopub_timeout=NEVER,
                km=manager,
                on_notebook_start=lambda notebook: running.append(notebook),
                on_cell_start=on_cell_start,
                on_cell_error=on_cell_error,
            )
    except Exception as error:
        died = isinstance(error, EOFError | ConnectionError) or (
            manager and not manager.running.is_alive()
        )
        cause = "the kernel died. Was it killed, or out of memory?" if died else str(error)
    finally:
        if manager:
            manager.connection.stop_channels()
        if kernel:
            kernel.stop()

    # papermill does not decide, as it takes sys.exit(0) in a cell for success.
    notebook = _tidied(running[-1], job)
    raised: Any = errors[0] if errors else _first_error(notebook)
    if cause is None and (raised is None or raised.ename == "FitError"):
        return notebook, raised and raised.evalue.strip()
    cause = _explained(raised, job) if raised else cause
    partial = failures / f"{job.key.replace('/', '-')}.ipynb"
    failures.mkdir(exist_ok=True)
    nbformat.write(notebook, partial)  # type: ignore[no-untyped-call]
    raise DigitlabError(
        f"{job.key} failed in cell {reached}: {cause}\nThe partly executed notebook is {partial}"
    )


def _first_error(notebook: Any) -> Any:
    cells = (c for c in notebook.cells if "raises-exception" not in c.metadata.get("tags", []))
    outputs = (output for cell in cells for output in cell.get("outputs", []))
    return next((output for output in outputs if output.output_type == "error"), None)


def _explained(error: Any, job: Job) -> str:
    message: str = error.evalue.strip().partition("\n")[0][:400]
    if error.ename == "FileNotFoundError":
        message += ". A build runs notebooks in the project's folder, and not in notebooks/."
    if job.section.built_in and job.section.shipped is None:  # 0.2.0 had no such mark
        message = message.rstrip(".") + (
            ". This is a copy of an older release's notebook. Move it out of notebooks/, and run "
            "`digitlab init .` for the new one."
        )
    if error.ename not in OWN_ERRORS:
        return f"{error.ename}: {message}"
    given = job.choice.given.get(message.partition(" ")[0])  # a setting's message names it
    return f"{given.origin}: {message}" if given else message


def _tidied(notebook: Any, job: Job) -> Any:
    """Without what differs from run to run, or tells of this machine."""
    notebook.metadata.pop("papermill", None)
    notebook.cells = [
        c for c in notebook.cells if "papermill-error-cell-tag" not in c.metadata.get("tags", [])
    ]
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)  # which gave cells their ids
    for i, cell in enumerate(notebook.cells):
        cell.id = f"cell-{i}"
        for key in "papermill", "execution":
            cell.metadata.pop(key, None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            public = {key: job.public_settings[key] for key in job.choice.injected}
            cell.source = PythonTranslator.codify(public)
    return notebook
