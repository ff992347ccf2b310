import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest
from filelock import FileLock
from helpers import ROOT, Project, solutions_of

from audit import plain


@pytest.fixture(scope="session")
def audited(shared_folder):
    """The report's own notebooks, with a cell that keeps what they draw, and their solutions."""
    with FileLock(shared_folder / "audited.lock"):
        project = Project(shared_folder / "audited")
        if not (project.reports / "index.html").exists():
            (project.root / "notebooks").mkdir(exist_ok=True)
            shutil.copy(Path(__file__).with_name("spy.py"), project.root)
            for path in ROOT.glob("notebooks/*.ipynb"):
                notebook = nbformat.read(path, 4)
                section = path.stem.partition("_")[2]
                spy = f"import spy\nspy.watch({section!r})"
                notebook.cells.insert(2, nbformat.v4.new_code_cell(spy))
                for code in solutions_of(section):
                    notebook.cells.append(nbformat.v4.new_code_cell(code))
                nbformat.write(notebook, project.root / "notebooks" / path.name)
            images, labels = plain.data()
            np.savez(project.root / "a.npz", images=images, labels=labels)
            project.configure(dataset="a.npz", **plain.SETTINGS)
            project.succeed("build")
    return project
