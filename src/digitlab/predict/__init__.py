"""Saved models, which one is current, and labelling new images with it."""
