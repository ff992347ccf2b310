"""What a notebook hands to its page."""

from digitlab.page.output import figure, say, table
from digitlab.page.start import begin

__all__ = ["begin", "figure", "say", "table"]
