"""Settings in, report out: staleness, kernels, rendering, publishing. No statistics."""
