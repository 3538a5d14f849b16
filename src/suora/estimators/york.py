"""York's line, for points that each have their own errors in x and y (York et al. 2004)."""

from __future__ import annotations

import numpy as np

from suora.core.distributions import chi_square_p_value
from suora.core.types import Matrix
from suora.errors import DataError
from suora.estimators.problem import MAX_ITERATIONS, Line, not_converged
from suora.formula import evaluate
from suora.model.model import Method, Model
from suora.model.rows import Rows, gather


def estimate(model: Model) -> Model:
    line = Line.of(model, "york")
    var_x, var_y = gather(model, _deviations, 2, 'method="york"') ** 2
    slope = float(model.coef[1])
    for _ in range(MAX_ITERATIONS):
        weights = 1 / (var_y + slope**2 * var_x)
        mean_x, mean_y = np.average([line.x, line.y], 1, weights)
        x, y = line.x - mean_x, line.y - mean_y
        adjusted = weights * (x * var_y + slope * y * var_x)
        previous, slope = slope, float((weights * adjusted) @ y / ((weights * adjusted) @ x))
        if abs(slope - previous) <= 1e-13 * (abs(slope) + y.std() / x.std()):
            break
    else:
        raise not_converged("york")
    centre = np.average(adjusted, weights=weights)
    slope_se = (weights @ (adjusted - centre) ** 2) ** -0.5
    root = np.array([[weights.sum() ** -0.5, -(mean_x + centre) * slope_se], [0, slope_se]])
    model.notes += (_scatter(float(weights @ (y - slope * x) ** 2), model.df_resid),)
    method = Method("york", "York regression")
    return line.answer(mean_y - slope * mean_x, slope, root, method, "York's, from the stated errors", df=np.inf)


def _deviations(rows: Rows) -> Matrix:
    design = rows.evaluator.design
    both = np.array([evaluate.numbers(node, rows.used, design.learnt) for node in design.plan.spec.errors], float)
    is_valid = ((both >= 0) & (both < np.inf)).all(axis=0) & both.any(axis=0)
    if not is_valid.all():
        place = rows.used.place(int(is_valid.argmin()))
        raise DataError(
            f"x_error and y_error are standard deviations, not negative and not both zero, but see {place}."
        )
    return both


def _scatter(chi_square: float, df: int) -> str:
    mswd = f"The scatter is {chi_square / df:.3g} times the variance that the stated errors give (MSWD)"
    if chi_square_p_value(chi_square, df) >= 0.05:
        return f"{mswd}."
    return f"{mswd}: more than chance allows, so the standard errors understate the uncertainty."
