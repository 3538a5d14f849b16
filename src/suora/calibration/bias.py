"""By how much one method of measurement reads higher than another."""

from typing import Any

import numpy as np

from suora.calibration.curve import Curve
from suora.calibration.inversion import Inversion
from suora.data.block import Block
from suora.errors import SuoraError
from suora.messages import Option, warning


def bias(curve: Curve, at: Any, level: float) -> Inversion:
    curve.require_straight("bias()")
    try:
        x = np.atleast_1d(np.asarray(at, float)).ravel()
    except TypeError, ValueError:
        raise SuoraError(Option("at"), f" takes values of {curve.name}, such as its decision levels.") from None
    mean = curve.model.estimate.at(Block({curve.name: x}, len(x)), checked=False)
    low, high = mean.interval(level)
    outside = warning(f"A level lies outside the compared range of {curve.name}, where the line may not hold.")
    cells = {"x": x, "bias": mean.value - x, "conf_low": low - x, "conf_high": high - x}
    return Inversion(cells, [outside] * bool(curve.is_outside(x).any()))
