"""How many cores this process may use."""

import os

CORES_VARIABLE = "DIGITLAB_CORES"  # a build sets it to each kernel's share


def available_cores() -> int:
    if CORES_VARIABLE in os.environ:
        return int(os.environ[CORES_VARIABLE])
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
