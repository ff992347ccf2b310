import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest
from filelock import FileLock
from helpers import ROOT, Project

from audit import plain


@pytest.fixture(scope="session")
def audited(shared_folder):
    """The report's own notebooks, each with one more cell, which keeps what they draw."""
    with FileLock(shared_folder / "audited.lock"):
        project = Project(shared_folder / "audited")
        if not (project.reports / "index.html").exists():
            (project.root / "notebooks").mkdir(exist_ok=True)
            shutil.copy(Path(__file__).with_name("spy.py"), project.root)
            for path in ROOT.glob("notebooks/*.ipynb"):
                notebook = nbformat.read(path, 4)
                spy = f"import spy\nspy.watch({path.stem.partition('_')[2]!r})"
                notebook.cells.insert(2, nbformat.v4.new_code_cell(spy))
                nbformat.write(notebook, project.root / "notebooks" / path.name)
            images, labels = plain.data()
            np.savez(project.root / "a.npz", images=images, labels=labels)
            project.configure(dataset="a.npz", **plain.SETTINGS)
            project.succeed("build")
    return project
