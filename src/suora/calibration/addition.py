"""Standard addition: the amount in a sample, from its signals after known amounts were added."""

import numpy as np

from suora.calibration.curve import Curve
from suora.calibration.inversion import Inversion
from suora.core.distributions import t_critical
from suora.errors import ModelError
from suora.messages import warning


def standard_addition(curve: Curve, level: float) -> Inversion:
    """The error is the delta method's, and the interval Fieller's."""
    estimate = curve.model.estimate
    curve.require_straight("standard_addition()")
    if not estimate.intercept or not estimate.coef[1]:
        raise ModelError("standard_addition() needs a line with an intercept and a slope.")
    amount = float(estimate.coef[0] / estimate.coef[1])
    # The line's height at -amount, which is zero, and its slope, each over the slope.
    height, slope = estimate.combine(np.array([[1, -amount], [0, 1]])).root / estimate.coef[1]
    t = t_critical(level, estimate.covariance.df)
    a, b, c = 1 - t**2 * (slope @ slope), t**2 * (height @ slope), t**2 * (height @ height)
    if a <= 0:
        ends, said = np.array([-np.inf, np.inf]), [warning("The slope may be zero, so the interval has no ends.")]
    else:
        # The roots of a d² + 2 b d = c, where d is the distance from the amount.
        ends, said = amount + (np.array([-1, 1]) * np.sqrt(b * b + a * c) - b) / a, []
    if ends[1] < 0:
        said.append(warning("The amount is below zero, which it cannot be. Was too large a blank taken off?"))
    cells = {"estimate": amount, "std_error": np.linalg.norm(height), "conf_low": ends[0], "conf_high": ends[1]}
    return Inversion({name: np.array([value]) for name, value in cells.items()}, said)
