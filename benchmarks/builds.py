"""Whole commands as a user runs them, with the default settings, in an empty folder."""

import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count, product
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import line, timed
from digitlab.data.loading import load
from digitlab.settings import Settings

IMPORTS = "import numpy, pandas, seaborn, statsmodels.api, sklearn.linear_model"
FASHION = Path("/usr/share/datasets/fashion-mnist")
MEMORY_LIMITS = {
    "binary_ols": 1.5,
    "diagnostics": 1.5,
    "backward_selection": 1.5,
    "multiclass_logistic": 4,
    "pairwise_logistic": 4,
}


def run(folder: Path) -> None:
    cell, kernel = nbformat.v4.new_code_cell(IMPORTS), {"name": "python3", "display_name": "U"}
    metadata = {"kernelspec": kernel | {"language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=metadata), folder / "u.ipynb")
    unit, _ = timed(
        lambda: (
            _call(folder, "papermill", "u.ipynb", "out.ipynb"),
            _call(folder, "nbconvert", "--to", "html", "out.ipynb"),
        ),
        3,
    )
    line("U: papermill and nbconvert on imports alone", unit)

    digits = count(4)
    for work, command, target in (
        ("Whole report, nothing cached", lambda: _fresh_build(folder), 7),
        ("Rebuild after changing k", lambda: _build(folder, f"--set=k={next(digits)}"), 2),
        ("Rebuild with nothing changed", lambda: _build(folder, "--set=k=6"), 0.2),
    ):
        seconds, _ = timed(command, 3)
        line(work, seconds, f"{seconds / unit:.2f} U (target {target} U)", seconds <= target * unit)


def inputs(folder: Path) -> None:
    """Other commands and data sets."""
    mnist = load(Settings())
    frame = pd.DataFrame(mnist.x.values).add_prefix("pixel")
    frame[42000:].to_csv(folder / "test.csv", index=False)
    frame.insert(0, "label", mnist.labels)
    frame[:42000].to_csv(folder / "train.csv", index=False)

    works = {
        "make digits": lambda: _fresh_build(folder, "--every-digit"),
        "Whole report, 42,000-row CSV": lambda: _fresh_build(folder, "--set=dataset=train.csv"),
        "Then, after changing k": lambda: _build(folder, "--set=dataset=train.csv", "--set=k=7"),
        "predict, 28,000-row CSV": lambda: _call(folder, "digitlab", "predict", "test.csv"),
    }
    if FASHION.exists():
        works["Whole report, Fashion-MNIST"] = lambda: _fresh_build(
            folder, f"--set=dataset={FASHION}"
        )
    for work, command in works.items():
        line(work, timed(command)[0])


def scale(folder: Path) -> None:
    """Ten shifted copies of MNIST."""
    mnist = load(Settings())
    shifts = [*product((-1, 0, 1), repeat=2), (0, 2)]
    images = [np.roll(mnist.x.values.reshape(-1, 28, 28), shift, (1, 2)) for shift in shifts]
    np.savez(folder / "big.npz", images=np.concatenate(images), labels=np.tile(mnist.labels, 10))

    def page_sizes() -> np.ndarray:
        return np.array([page.stat().st_size for page in sorted(folder.glob("reports/*.html"))])

    small, _ = timed(lambda: _fresh_build(folder))
    sizes = page_sizes()
    large, _ = timed(lambda: _fresh_build(folder, "--set=dataset=big.npz"))
    growth = page_sizes() / sizes
    line("Whole report, 70,000 images", small)
    line(
        "Whole report, 700,000 images",
        large,
        f"{large / small:.1f}× (target 12×)",
        large <= 12 * small,
    )
    print(f"  Pages are {growth.min():.2f} to {growth.max():.2f} times their size")
    for section, limit in MEMORY_LIMITS.items():
        seconds, peak = timed(lambda name=section: _peak_gigabytes(folder, name))
        line(section, seconds, f"peak {peak:.2f} GB (target {limit} GB)", peak < limit)


def _call(folder: Path, *command: str) -> None:
    (folder / "params").mkdir(exist_ok=True)  # empty, so that no edit to the checkout's counts
    subprocess.run([sys.executable, "-m", *command], cwd=folder, check=True, capture_output=True)


def _build(folder: Path, *arguments: str) -> None:
    _call(folder, "digitlab", "build", *arguments)


def _fresh_build(folder: Path, *arguments: str) -> None:
    shutil.rmtree(folder / "reports", ignore_errors=True)
    _build(folder, *arguments)


def _peak_gigabytes(folder: Path, section: str) -> float:
    """The most resident memory seen in any one process of a section's build."""
    command = [
        sys.executable,
        "-m",
        "digitlab",
        "build",
        section,
        "--force",
        "--set=dataset=big.npz",
    ]
    build, peak = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL), 0
    while build.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, *(p.memory_info().rss for p in [build, *build.children(True)]))
        time.sleep(0.02)
    assert build.returncode == 0
    return peak / 1e9
