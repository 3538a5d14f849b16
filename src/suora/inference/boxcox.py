"""The power of the response that suits the model best, by profile likelihood (Box and Cox 1964)."""

import numpy as np
from scipy import special

from suora.arguments import require_level
from suora.core.roots import first_crossing
from suora.core.types import Matrix, Vector
from suora.errors import DataError, ModelError
from suora.model.model import Model
from suora.model.projection import unexplained
from suora.model.rows import Rows

REACH = 10.0
SIMPLE_POWERS = (-2, -1, -0.5, 0, 1 / 3, 0.5, 1, 2, 3)


def boxcox(model: Model, level: float) -> dict[str, float]:
    require_level(level)
    model.estimate.require_least_squares("boxcox()")
    model.estimate.require_plain("boxcox()")
    model.passes("boxcox()")
    if model.design.response.is_transformed or model.estimate.df_resid < 2:
        raise ModelError("boxcox() needs a fit of the response as it is, with at least two more rows than terms.")
    profile = _Profile(model)
    grid = np.linspace(-REACH, REACH, 21)
    best = float(grid[np.argmin(profile(grid))])
    if abs(best) == REACH:
        return {"estimate": np.nan, "conf_low": -np.inf, "conf_high": np.inf, "power": 1.0}
    estimate = best
    # SSE is so smooth in the power that a polynomial through a few points stands in for it, which saves passes.
    for reach in (1, 0.1):
        centre, near = estimate, np.polynomial.Chebyshev.interpolate(profile, 16, [estimate - reach, estimate + reach])
        troughs = np.clip(near.deriv().roots().real, centre - reach, centre + reach)
        estimate = troughs[np.argmin(near(troughs))]
    ceiling = near(estimate) * np.exp(special.chdtri(1, 1 - level) / model.estimate.n)

    def shortfall(powers: Vector, _: object) -> Vector:
        is_near = np.all(np.abs(powers - centre) <= reach)
        return np.asarray((near(powers) if is_near else profile(np.clip(powers, -REACH, REACH))) - ceiling)

    low, high = first_crossing(shortfall, np.full(2, estimate), np.array([-0.2, 0.2]))
    power = min(SIMPLE_POWERS, key=lambda power: abs(power - estimate))
    return {"estimate": float(estimate), "conf_low": float(low), "conf_high": float(high), "power": float(power)}


class _Profile:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.mean_log = model.passes().scan(lambda rows: float(_log_response(rows).sum())) / model.estimate.n

    def __call__(self, powers: Vector) -> Vector:
        """SSE for each power, scaled by the geometric mean of y so that the likelihood is -n/2 times its log."""
        mean_log, has_constant = self.mean_log, self.model.estimate.intercept

        def transformed(rows: Rows) -> Matrix:
            logs = _log_response(rows) - (mean_log if has_constant else 0)
            return rows.weighted(logs * special.exprel(powers[:, None] * logs))

        sse = unexplained(self.model, transformed).residual.diagonal()
        return np.nan_to_num(sse if has_constant else sse * np.exp(-2 * powers * mean_log), nan=np.inf)


def _log_response(rows: Rows) -> Vector:
    y = rows.response
    if y.min(initial=1) <= 0:
        raise DataError(
            f"boxcox() needs a positive response, but it is {y.min():g} on {rows.used.place(int(y.argmin()))}."
        )
    return np.asarray(np.log(y))
