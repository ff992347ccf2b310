"""`make bench`, or `make bench ARGS="tables inputs scale"` to choose the parts."""

import sys
import tempfile
from pathlib import Path

from benchmarks import builds, models

PARTS = {
    "models": models.run,
    "strokes": models.strokes,
    "other-data": models.other_data,
    "tables": models.tables,
    "builds": builds.run,
    "handwriting": builds.handwriting,
    "inputs": builds.inputs,
    "scale": builds.scale,
    "wide": builds.wide,
}

chosen = sys.argv[1:] or ["models", "strokes", "builds", "handwriting"]
if unknown := set(chosen) - PARTS.keys():
    sys.exit(f"Unknown part {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
for part in chosen:
    print(f"\n{part}")
    with tempfile.TemporaryDirectory() as folder:
        PARTS[part](Path(folder))
