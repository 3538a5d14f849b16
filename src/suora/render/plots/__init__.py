"""Plots on figures of their own, so that no global state of Matplotlib is touched."""
