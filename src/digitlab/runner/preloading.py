"""The fork server's first import. `in_kernel.serve` turns collection on again."""

import gc

gc.disable()  # collections find no garbage among imports, and take a sixth of their time
