"""Runs one notebook with papermill, and says in a line why if it fails."""

import logging
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.translators import PythonTranslator

from digitlab.build.kernels import Kernels
from digitlab.build.plan import Job
from digitlab.errors import DigitlabError

logging.getLogger("papermill").disabled = True  # its failures are reported here instead


class ForkedKernel(AsyncKernelManager):
    """Presents a kernel that is already running to papermill."""

    has_kernel = True

    def __init__(self, kernels: Kernels, environment: dict[str, str]) -> None:
        socket = str(kernels.folder / uuid.uuid4().hex[:8])
        super().__init__(transport="ipc", ip=socket, connection_file=f"{socket}.json")
        self.write_connection_file()
        self.kernels, self.pid = kernels, kernels.start(self.connection_file, environment)
        self.connection = super().client()

    def client(self, **_: Any) -> Any:
        return self.connection

    async def _async_is_alive(self) -> bool:
        return self.kernels.is_alive(self.pid)

    is_alive = _async_is_alive

    def close(self) -> None:
        self.connection.stop_channels()
        self.kernels.stop(self.pid)


def execute(
    job: Job,
    kernels: Kernels,
    environment: dict[str, str],
    failures: Path,
    advance: Callable[[float], None],
) -> NotebookNode:
    """The executed notebook. If it fails, what did run is saved in the folder `failures`."""
    notebook: Any = nbformat.reads(job.section.text, as_version=4)  # type: ignore[no-untyped-call]
    n_cells, reached, died = len(notebook.cells), 0, False
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    running = [notebook]

    def on_cell_start(cell: NotebookNode, **_: Any) -> None:
        nonlocal reached
        reached += "injected-parameters" not in cell.metadata.get("tags", [])
        advance(reached / n_cells)

    kernel = ForkedKernel(kernels, environment)
    try:
        with suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(
                notebook,
                None,
                job.choice.values,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                km=kernel,
                on_notebook_start=lambda notebook: running.append(notebook),
                on_cell_start=on_cell_start,
            )
    except Exception:
        if not (died := not kernels.is_alive(kernel.pid)):
            raise
    finally:
        kernel.close()

    # The outputs decide, as papermill takes sys.exit(0) in a cell for success.
    notebook = _tidied(running[-1], job)
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    error = next((output for output in outputs if output.output_type == "error"), None)
    if error is None and not died:
        return notebook  # type: ignore[no-any-return]
    cause = "the kernel died. Was it killed, or out of memory?"
    if error is not None:
        kind = "" if error.ename in ("DigitlabError", "SettingError") else f"{error.ename}: "
        cause = kind + error.evalue.strip().partition("\n")[0][:400]
    partial = failures / f"{job.key.replace('/', '-')}.ipynb"
    failures.mkdir(exist_ok=True)
    nbformat.write(notebook, partial)  # type: ignore[no-untyped-call]
    raise DigitlabError(
        f"{job.key} failed in cell {reached}: {cause}\nThe partly executed notebook is {partial}"
    )


def _tidied(notebook: Any, job: Job) -> Any:
    """Without what differs from run to run, or tells of this machine."""
    notebook.metadata.pop("papermill", None)
    notebook.cells = [
        c for c in notebook.cells if "papermill-error-cell-tag" not in c.metadata.get("tags", [])
    ]
    for i, cell in enumerate(notebook.cells):
        cell.id = f"cell-{i}"
        for key in "papermill", "execution":
            cell.metadata.pop(key, None)
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.source = PythonTranslator.codify(job.public_settings)
    return notebook
