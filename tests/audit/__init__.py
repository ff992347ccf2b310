"""Every number, table and plotted series of one build, worked out again with plain libraries."""
