"""Rows that sum up other rows: finding those that might, and proving it."""
