"""Timing, and one line of output for each measurement."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def line(work: str, seconds: float, detail: str = "", met: bool | None = None) -> None:
    verdict = {None: "", True: "  met", False: "  MISSED"}[met]
    print(f"  {work:<50}{seconds:8.3f} s  {detail}{verdict}", flush=True)
