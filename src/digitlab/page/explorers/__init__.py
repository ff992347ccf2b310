"""Interactive figures. Each has its numbers from a module here, beside its template and script."""

from digitlab.page.explorers.draw import draw_pad
from digitlab.page.explorers.pairs import inspect_pairs
from digitlab.page.explorers.walk import walk_path

__all__ = ["draw_pad", "inspect_pairs", "walk_path"]
