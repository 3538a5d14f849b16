"""A line from the six numbers of a textbook exercise."""

import numpy as np

from suora.core.descriptive import Spread
from suora.core.solve import Solution, unshift
from suora.errors import DataError
from suora.formula.design import Design
from suora.formula.plan import plan_for
from suora.formula.spec import specify
from suora.formula.syntax import quote
from suora.messages import Message, Option
from suora.model.estimate import Estimate
from suora.model.extent import Extent
from suora.model.model import Model, Remembered


def correlation_from(r: float | None, cov: float | None, greatest: float) -> float:
    """`greatest` is the product of the standard deviations."""
    if r is not None and cov is None:
        return r
    if r is not None or cov is None:
        raise DataError("Give either ", Option("r"), " or ", Option("cov"), ".")
    if not abs(cov) <= greatest or not greatest:
        raise DataError(f"The covariance cannot pass the product of the standard deviations, {greatest:g}.")
    return cov / greatest


def line_from(
    n: int, mean_x: float, mean_y: float, sd_x: float, sd_y: float, r: float, names: tuple[str, str]
) -> Model:
    if not all(isinstance(name, str) and name for name in names) or names[0] == names[1]:
        raise DataError("The two variables need different names.")
    is_finite = np.isfinite([n, mean_x, mean_y, sd_x, sd_y, r]).all()
    if not (is_finite and n == int(n) >= 3 and sd_x > 0 and sd_y > 0 and abs(r) <= 1):
        raise DataError("n must be a whole number of at least 3, sd_x and sd_y positive, and r between -1 and 1.")
    n, sd, unknown = int(n), np.array([sd_y, sd_x], float), np.full(2, np.nan)
    design = Design(plan_for(specify(f"{quote(names[1])} ~ {quote(names[0])}", names), ("number", "number")))
    root_y, root_x = sd * np.sqrt(n - 1)
    triangle = np.array([[np.sqrt(n), 0, 0], [0, root_x, r * root_y], [0, 0, -1]])
    shift = np.array([0, mean_x, mean_y], float)
    inverse = np.linalg.inv(triangle)
    sse = float(root_y**2 * (1 - r) * (1 + r))
    unshifted = unshift(inverse, shift, design.schema.coding)
    solution = Solution(n, sse, shift, triangle, inverse, unshifted, aliased=np.zeros(2, bool), rank=2)
    means, squares, products = np.array([mean_y, mean_x], float), (n - 1) * sd**2, (n - 1) * sd * sd_y * [1, r]
    spread = Spread(n, n, means, squares, products, low=unknown, high=unknown)
    remembered = Remembered(Extent(unknown[:1], unknown[:1], np.inf), spread)
    note = Message("Fitted from summary statistics, so extrapolation cannot be flagged.")
    return Model(Estimate.of(design, solution), remembered, notes=(note,))
