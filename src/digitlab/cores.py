"""The cores that this process may use."""

import os
import random

LIMIT = "LOKY_MAX_CPU_COUNT"  # a variable of the environment, which scikit-learn obeys too


def available_cores() -> int:
    n = os.process_cpu_count() or 1
    return max(1, min(n, int(os.environ.get(LIMIT, n))))


def confine(n_cores: int) -> None:
    """Keep this process and those it starts to so many cores, where the system can.

    Each section starts a thread for every core, so that it can take those that others leave idle.
    """
    if 1 < n_cores < available_cores() and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, random.sample(sorted(os.sched_getaffinity(0)), n_cores))
