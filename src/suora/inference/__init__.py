"""Tests, intervals, predictions and calibration."""
