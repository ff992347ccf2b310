"""Runs notebooks: their settings, what is stale, kernels, and the files that builds keep."""
