"""York's line, for points that each have their own errors in x and y (York et al. 2004)."""

import numpy as np

from suora.core.distributions import chi_square_p_value
from suora.core.types import Matrix, Vector
from suora.errors import DataError
from suora.estimators.estimator import Answer, Estimator, Setting, not_converged
from suora.estimators.problem import MAX_ITERATIONS, Line
from suora.messages import Message, Option


def solve(line: Line, x_error: Vector, y_error: Vector) -> Answer:
    _require_deviations(np.array([x_error, y_error]), line)
    var_x, var_y, slope = x_error**2, y_error**2, line.start
    for _ in range(MAX_ITERATIONS):
        weights = 1 / (var_y + slope**2 * var_x)
        mean_x, mean_y = np.average([line.x, line.y], 1, weights)
        x, y = line.x - mean_x, line.y - mean_y
        adjusted = weights * (x * var_y + slope * y * var_x)
        previous, slope = slope, float((weights * adjusted) @ y / ((weights * adjusted) @ x))
        if abs(slope - previous) <= 1e-13 * (abs(slope) + y.std() / x.std()):
            break
    else:
        raise not_converged()
    centre = np.average(adjusted, weights=weights)
    slope_se = (weights @ (adjusted - centre) ** 2) ** -0.5
    root = np.array([[weights.sum() ** -0.5, -(mean_x + centre) * slope_se], [0, slope_se]])
    scatter = Message(_scatter(float(weights @ (y - slope * x) ** 2), len(x) - 2))
    coef = np.array([mean_y - slope * mean_x, slope])
    return Answer(coef, root, "York regression", "York's, from the stated errors", df=np.inf, notes=(scatter,))


def _require_deviations(both: Matrix, line: Line) -> None:
    is_valid = ((both >= 0) & (both < np.inf)).all(axis=0) & both.any(axis=0)
    if not is_valid.all():
        place = line.place(int(is_valid.argmin()))
        raise DataError(
            Option("x_error"), " and ", Option("y_error"),
            f" are standard deviations, not negative and not both zero, but see {place}.",
        )  # fmt: skip


def _scatter(chi_square: float, df: int) -> str:
    mswd = f"The scatter is {chi_square / df:.3g} times the variance that the stated errors give (MSWD)"
    if chi_square_p_value(chi_square, df) >= 0.05:
        return f"{mswd}."
    return f"{mswd}: more than chance allows, so the standard errors understate the uncertainty."


ESTIMATOR = Estimator(
    "york",
    "line",
    solve,
    tuple(Setting(f"{name}_error", f"the standard deviation of each {name}", is_per_row=True) for name in "xy"),
    withstands=frozenset({"constant_variance"}),
)
