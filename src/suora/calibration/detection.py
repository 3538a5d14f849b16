"""The limits of detection and quantification of a calibration line."""

import numpy as np

from suora.calibration.curve import Curve
from suora.core.distributions import t_quantile
from suora.core.roots import first_crossing
from suora.core.types import Vector
from suora.errors import ModelError, SuoraError
from suora.messages import Option


def detection_limits(curve: Curve, alpha: float, k: float, blank_sd: float | None) -> dict[str, float]:
    """By DIN 32645 with equal risks of both kinds, and by ICH Q2."""
    _require_sense(curve, alpha, k, blank_sd)
    model = curve.model
    sd, slope = model.estimate.sigma if blank_sd is None else blank_sd, abs(model.estimate.coef[-1])

    def error_of(x: Vector) -> Vector:
        """Of the x that is read from one measurement."""
        own = curve.scatter(x, curve.at(x)[0]) if model.design.is_weighted else 0
        return np.asarray(np.sqrt(np.fmax(sd**2, own) + curve.at(x)[1] ** 2) / slope)

    zero = np.zeros(1)
    decision = t_quantile(alpha, model.estimate.covariance.df) * error_of(zero)
    t = t_quantile(alpha / 2, model.estimate.covariance.df)
    quantification = first_crossing(lambda x, _: x - k * t * error_of(x), zero, decision)
    return {
        "decision_limit": float(decision[0]),
        "detection_limit": float(2 * decision[0]),
        "quantification_limit": float(quantification[0]),
        "ich_lod": float(3.3 * sd / slope),
        "ich_loq": float(10 * sd / slope),
    }


def _require_sense(curve: Curve, alpha: float, k: float, blank_sd: float | None) -> None:
    model = curve.model
    if not 0 < alpha < 0.5:
        raise SuoraError(f"alpha is the risk of a false detection, such as 0.05, but it is {alpha}.")
    if not (k > 0 and (blank_sd is None or blank_sd > 0)):
        raise SuoraError("k and blank_sd must be positive.")
    if not curve.is_straight or model.design.response.is_transformed or not model.estimate.coef[-1]:
        raise ModelError("Detection limits are defined for a sloping straight line with no transforms.")
    if blank_sd is None and (model.design.is_weighted or curve.no_scatter):
        raise ModelError(
            "The σ of this fit is not that of a blank, since the spread changes with x. Pass ",
            Option("blank_sd"),
            ", the standard deviation of readings of blanks.",
        )
