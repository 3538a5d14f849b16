"""The classical tests on residuals."""

import numpy as np
from scipy import special
lazy from scipy.stats import shapiro

from suora.core.distributions import chi_square_p_value, t_p_value
from suora.core.parallel import serial_blas
from suora.core.types import Matrix, Vector
from suora.data.tables import Cells
from suora.diagnostics.residuals import Residuals, orthonormal, standard_scores, unit
from suora.inference.replicates import lack_of_fit_of
from suora.model.model import Model
from suora.model.rows import Rows

type Tested = tuple[float, float]
"""A statistic and its p-value."""
UNDEFINED = (np.nan, np.nan)
TEST_NAMES = (
    "shapiro-wilk",
    "anderson-darling",
    "breusch-pagan",
    "durbin-watson",
    "breusch-godfrey",
    "reset",
    "outlier",
    "lack-of-fit",
)


def residual_tests(model: Model) -> Cells:
    model.passes("tests()")
    if model.stand_in and model.stand_in.tests:
        found = model.stand_in.tests()
        statistics, p_values = np.array(list(found.values()), float).T
        return {"test": list(found), "statistic": statistics, "p_value": p_values}
    model.estimate.require_least_squares("tests()")
    model.estimate.require_plain("tests()")
    with np.errstate(all="ignore"), serial_blas():
        has_scatter = model.estimate.df_resid > 1 and not model.estimate.is_perfect
        outcomes = _outcomes(model) if has_scatter else [UNDEFINED] * len(TEST_NAMES)
    statistics, p_values = np.array(outcomes, float).T
    return {"test": list(TEST_NAMES), "statistic": statistics, "p_value": p_values}


def _outcomes(model: Model) -> list[Tested]:
    time, live = model.design.time, ~model.estimate.aliased

    def table(rows: Rows) -> Matrix:
        times = rows.times
        root_weights = rows.weighted(np.ones(len(times)))
        return np.vstack([times, root_weights, rows.trend, rows.weighted(rows.residual), rows.basis()[live]])

    whole = model.passes("tests()").gather(table, len(model.estimate.terms) + 4)
    order = slice(None) if time is None else np.argsort(whole[0], kind="stable")
    (_, root_weights, trend, e), basis = whole[:4, order], whole[4:, order]
    residuals = Residuals(basis, e)
    u = standard_scores(trend) if model.estimate.intercept else trend / np.abs(trend).max()
    reset = residuals.adding(residuals.left_of(root_weights * np.array([u * u, u * u * u])))
    return [
        shapiro_wilk(e),
        anderson_darling(e),
        breusch_pagan(residuals, root_weights),
        durbin_watson(residuals),
        breusch_godfrey(residuals),
        (reset.f, reset.p_value()),
        bonferroni(float(np.nanmax(np.abs(residuals.student))), residuals.n, residuals.df),
        (misfit.statistic, misfit.p_value) if (misfit := lack_of_fit_of(model, "tests()")) else UNDEFINED,
    ]


def shapiro_wilk(e: Vector) -> Tested:
    """Its p-value is only known up to 5000 rows."""
    if not 3 <= len(e) <= 5000:
        return UNDEFINED

    statistic, p_value = shapiro(standard_scores(e))
    return statistic, p_value


def anderson_darling(e: Vector) -> Tested:
    """With the p-values of D'Agostino and Stephens (1986), which end at a statistic of 10."""
    n = len(e)
    if n < 8:
        return UNDEFINED
    z = np.sort(e - e.mean()) / e.std(ddof=1)
    statistic = -n - np.mean((2 * np.arange(n) + 1) * (special.log_ndtr(z) + special.log_ndtr(-z[::-1])))
    a = min(statistic * (1 + 0.75 / n + 2.25 / n**2), 10)
    pieces = {0.2: (-223.73, 101.14, -13.436), 0.34: (-59.938, 42.796, -8.318), 0.6: (-1.38, -4.279, 0.9177)}
    quadratic = next((piece for end, piece in pieces.items() if a < end), (0.0186, -5.709, 1.2937))
    log = float(np.polyval(quadratic, a))
    return statistic, -np.expm1(log) if a < 0.34 else np.exp(log)


def breusch_pagan(residuals: Residuals, root_weights: Vector) -> Tested:
    """Koenker's form: n R² of the squared residuals on the predictors."""
    predictors = unit(residuals.basis / root_weights)
    basis = orthonormal(predictors - predictors.mean(axis=1, keepdims=True))
    statistic = float(np.sum((basis @ standard_scores(residuals.e**2)) ** 2))
    return (statistic, chi_square_p_value(statistic, len(basis))) if len(basis) else UNDEFINED


def durbin_watson(residuals: Residuals) -> Tested:
    """Against positive correlation, from the beta distribution with the statistic's exact mean and variance."""
    e, n, df = residuals.e, residuals.n, residuals.df
    statistic = float(np.sum(np.diff(e) ** 2) / (e @ e))
    steps = np.diff(residuals.basis)
    inner = steps @ steps.T
    # The traces of MA and its square, where M gives the residuals and e'Ae is the sum of squared steps.
    trace = 2 * (n - 1) - np.trace(inner)
    trace_of_square = 2 * (3 * n - 4) - 2 * np.sum(np.diff(steps, prepend=0, append=0) ** 2) + np.sum(inner**2)
    mean = trace / df
    variance = 2 * (trace_of_square - trace * mean) / (df * (df + 2))
    size = mean * (4 - mean) / variance - 1
    return statistic, float(special.betainc(size * mean / 4, size * (1 - mean / 4), statistic / 4))


def breusch_godfrey(residuals: Residuals) -> Tested:
    lagged = np.concatenate([[0], residuals.e[:-1]])
    statistic = residuals.n * residuals.adding(residuals.left_of(lagged[None])).share
    return statistic, chi_square_p_value(statistic, 1)


def bonferroni(largest: float, n: int, df_resid: int) -> Tested:
    """For the largest studentised residual of n."""
    return largest, float(np.minimum(n * t_p_value(largest, df_resid - 1), 1))
