"""Least squares and the other estimators, a file each."""
