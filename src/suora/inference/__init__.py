"""Tests, intervals, predictions and comparison."""
