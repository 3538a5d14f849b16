"""The time at which a batch's confidence bound first passes a limit."""

from suora.calibration.control import control
from suora.calibration.curve import Curve


def time_to_limit(curve: Curve, low: float | None, high: float | None, level: float) -> float:
    """Zero if it is past the limit from the start."""
    stretches, start = control(curve, low, high, level, "mean").cells, curve.low
    ends = zip(stretches["x_low"], stretches["x_high"], strict=True)
    return next((float(last) for first, last in ends if first <= start <= last), 0.0)
