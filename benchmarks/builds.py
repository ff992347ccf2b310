"""Whole commands as a user runs them, with the default settings, in an empty folder."""

import asyncio
import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import product
from pathlib import Path
from statistics import median

import nbformat
import numpy as np
import pandas as pd
import psutil
from scipy import ndimage
from tornado.websocket import websocket_connect

from benchmarks.sheets import write_sheet, write_tiles
from benchmarks.timing import line, timed
from digitlab import load_images
from digitlab.runner.project import STARTER, find_sections

IMPORTS = "import numpy, pandas, seaborn, statsmodels.api, sklearn.linear_model"
SECTIONS = [section.name for section in find_sections(STARTER)]


def _unit(folder: Path) -> float:
    """U, in which targets are set so that they hold on any machine: an all but empty notebook."""
    cell, kernel = nbformat.v4.new_code_cell(IMPORTS), {"name": "python3", "display_name": "U"}
    metadata = {"kernelspec": kernel | {"language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=metadata), folder / "u.ipynb")
    unit, _ = timed(
        lambda: (
            _call(folder, "papermill", "u.ipynb", "out.ipynb"),
            _call(folder, "nbconvert", "--to", "html", "out.ipynb"),
        ),
        5,
    )
    line("U: papermill and nbconvert on imports alone", unit)
    return unit


def run(folder: Path) -> None:
    _install(folder)
    unit = _unit(folder)

    def report(work: str, seconds: float, target: float) -> None:
        line(
            work,
            seconds,
            f"{seconds / unit:.2f} U (target {target:.3g} U)",
            seconds <= target * unit,
        )

    nine, _ = timed(lambda: _fresh_build(folder, *SECTIONS[:9]), 3)
    whole, _ = timed(lambda: _fresh_build(folder), 3)
    report("The whole report, nothing cached", whole, 6.5)
    report("Of which model_selection adds", whole - nine, 1.5)
    for work, digits, target in ("A new k", [4, 5, 6], 1.2), ("An earlier k", [4, 5, 3], 0.2):
        report(work, timed(lambda ks=digits: _build(folder, f"--set=k={ks.pop(0)}"), 3)[0], target)
    report("Nothing changed", timed(lambda: _build(folder), 3)[0], 0.2)
    report("A new k under watch, from save to reload", asyncio.run(_watched(folder)), 0.7)
    report("make digits", timed(lambda: _fresh_build(folder, "--every-digit"))[0], 6)


async def _watched(folder: Path) -> float:
    """Listens as the page's own script does."""
    command = [_python(folder), "-m", "digitlab", "watch", "--no-open", "--port=0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as watch:
        address = watch.stdout.readline().split()[3].rstrip(".").replace("http", "ws")
        updates, seconds = await websocket_connect(address + ".updates"), []
        for k in None, 7, 8, 9:
            start = time.perf_counter()
            if k:
                (folder / "params/common.yaml").write_text(f"k: {k}")
            while json.loads(await updates.read_message())[1] != "built":
                pass
            seconds.append(time.perf_counter() - start)
            await asyncio.sleep(3)  # the reader reads
        watch.terminate()
    return median(seconds[1:])


def inputs(folder: Path) -> None:
    """Other commands and data sets."""
    mnist = load_images()
    frame = pd.DataFrame(mnist.X.stored).add_prefix("pixel")
    frame[42000:].to_csv(folder / "test.csv", index=False)
    frame.insert(0, "label", mnist.y)
    frame[:42000].to_csv(folder / "train.csv", index=False)
    works = {
        "Whole report, 42,000-row CSV": lambda: _fresh_build(folder, "--set=dataset=train.csv"),
        "Then, after changing k": lambda: _build(folder, "--set=dataset=train.csv", "--set=k=7"),
        "predict, 28,000-row CSV": lambda: _call(folder, "digitlab", "predict", "test.csv"),
    }
    for work, command in works.items():
        line(work, timed(command)[0])


def handwriting(folder: Path) -> None:
    """Pictures: one large sheet, and many small ones."""
    _install(folder)
    unit = _unit(folder)
    write_sheet(folder / "sheet.jpg")
    _build(folder, "stroke_features")
    seconds, _ = timed(lambda: _call(folder, "digitlab", "predict", "sheet.jpg"), 5)
    right = np.sum(pd.read_csv(folder / "submission.csv").Label == load_images(max_rows=100).y)
    detail = f"{seconds / unit:.2f} U (target 0.7 U), {right} right"
    line("predict, a 12-megapixel sheet of 100 digits", seconds, detail, seconds <= 0.7 * unit)

    write_tiles(tiles := folder / "tiles")
    line("Reading 10,000 small pictures", timed(lambda: load_images(tiles), 3)[0])
    line("The same, preparing each", timed(lambda: load_images(tiles, prepare=True), 3)[0])


def scale(folder: Path) -> None:
    """Ten shifted copies of MNIST."""
    mnist = load_images()
    shifts = [*product((-1, 0, 1), repeat=2), (0, 2)]
    images = [np.roll(mnist.X.stored.reshape(-1, 28, 28), shift, (1, 2)) for shift in shifts]
    np.savez(folder / "big.npz", images=np.concatenate(images), labels=np.tile(mnist.y, 10))
    small, _ = timed(lambda: _fresh_build(folder))
    line("Whole report, 70,000 images", small)
    large, peak = _watched_build(folder, "--set=dataset=big.npz")
    line(
        "Whole report, 700,000 images",
        large,
        f"{large / small:.1f}× (target 8×)",
        large <= 8 * small,
    )
    print(f"  The largest process peaked at {peak:.2f} GB (target 2 GB)")


def wide(folder: Path) -> None:
    """The limits of size and classes: 64 × 64 images, each a pair of digits, in 64 classes."""
    mnist, rng = load_images(), np.random.default_rng(0)
    rows = rng.choice(np.flatnonzero(mnist.y < 8), (2, 12800))
    left, right = mnist.X.stored[rows].reshape(2, -1, 28, 28)
    images = ndimage.zoom(np.concatenate([left, right], axis=2), (1, 64 / 28, 64 / 56), order=1)
    np.savez(folder / "wide.npz", images=images, labels=8 * mnist.y[rows[0]] + mnist.y[rows[1]])
    seconds, _ = timed(lambda: _fresh_build(folder, "--set=dataset=wide.npz"))
    times = seconds / timed(lambda: _fresh_build(folder))[0]
    detail = f"{times:.1f}× MNIST (target 7×)"
    line("Whole report, 12,800 images of 64×64, 64 classes", seconds, detail, times <= 7)


def _install(folder: Path) -> None:
    """What `make report` installs. One of JupyterLab's dependencies would slow every command."""
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    _call(folder, "pip", "install", "-r", str(STARTER / "requirements.txt"), "-e", str(STARTER))


def _python(folder: Path) -> str:
    return shutil.which("python", path=folder / "env/bin") or sys.executable


def _call(folder: Path, *command: str) -> None:
    (folder / "params").mkdir(exist_ok=True)  # empty, so that no edit to the checkout's counts
    subprocess.run([_python(folder), "-m", *command], cwd=folder, check=True, capture_output=True)


def _build(folder: Path, *arguments: str) -> None:
    _call(folder, "digitlab", "build", *arguments)


def _forget(folder: Path) -> None:
    for name in "reports", ".digitlab-cache":
        shutil.rmtree(folder / name, ignore_errors=True)


def _fresh_build(folder: Path, *arguments: str) -> None:
    _forget(folder)
    _build(folder, *arguments)


def _watched_build(folder: Path, *arguments: str) -> tuple[float, float]:
    """Its seconds, and the most resident gigabytes seen in any one of its processes."""
    _forget(folder)
    (folder / "params").mkdir(exist_ok=True)
    start, peak = time.perf_counter(), 0
    build = psutil.Popen([sys.executable, "-m", "digitlab", "build", *arguments], cwd=folder)
    while build.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [build, *build.children(True)]))
        time.sleep(0.05)
    assert build.returncode == 0
    return time.perf_counter() - start, peak / 1e9
