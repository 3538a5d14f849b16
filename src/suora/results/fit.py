"""A fitted model, as users meet it. Each method hands over to the module that does the work."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from suora.arguments import PlotKind
from suora.core.distributions import Alternative
from suora.core.types import Vector
from suora.data.inputs import is_path, is_table, open_data, wants_pandas
from suora.data.tables import Table, one_row, stack, to_table
from suora.diagnostics.diagnosis import Diagnosis
from suora.errors import ModelError, give_warnings, warn
from suora.estimators.fitting import fit_model
from suora.inference import statistics
from suora.inference.coefficients import coefficient_table
from suora.model.model import Model
from suora.results.answers import Answering
from suora.results.fitted import FilePath
from suora.results.request import Request
lazy from suora.calibration.addition import standard_addition
lazy from suora.calibration.bias import bias
lazy from suora.calibration.control import control
lazy from suora.calibration.curve import Curve
lazy from suora.calibration.detection import detection_limits
lazy from suora.calibration.inversion import Inversion
lazy from suora.calibration.samples import back_calculate, invert_readings
lazy from suora.diagnostics.check import CHECK_NAMES
lazy from suora.diagnostics.collinearity import vif_table
lazy from suora.diagnostics.influence import influence
lazy from suora.diagnostics.tests import residual_tests
lazy from suora.diagnostics.verdicts import verdicts
lazy from suora.inference.anova import anova
lazy from suora.inference.boxcox import boxcox
lazy from suora.inference.hypothesis import hypothesis
lazy from suora.model.storage import portable, save
lazy from suora.render.document import Document
lazy from suora.render.elements import notes
lazy from suora.render.plots.figures import PlotOptions, plot
lazy from suora.render.summary import summary
lazy from suora.render.verdicts import brief_verdicts
lazy from suora.results.checks import Checks
lazy from suora.results.explaining import explain


def fit_request(request: Request) -> Fit:
    return Fit(request.fitted(fit_model), request, request.data.is_pandas)


_OF_CALIBRATION = ("linearity", "constant_variance", "outliers", "influence")


class Fit(Answering):
    """The result of `suora.fit`. It cannot be changed, and prints as a summary.

    Examples:
        >>> fit = suora.fit("bmi ~ steps", "examples/health.csv")
        >>> fit.terms, fit.n
        (('Intercept', 'steps'), 100)
        >>> bool(fit.p[1] < 0.001)
        True
    """

    __slots__ = ("_checks", "_diagnosis")

    def __init__(self, model: Model, request: Request | None = None, pandas: bool = False) -> None:
        super().__init__(model, request, pandas)
        self._diagnosis = Diagnosis(model)
        self._checks: Checks | None = None

    @property
    def coef(self) -> Vector:
        """The coefficients, in the order of `terms`; NaN for an aliased one."""
        return self._estimate.coef.copy()

    @property
    def se(self) -> Vector:
        """Their standard errors."""
        return self._estimate.se.copy()

    @property
    def t(self) -> Vector:
        """Their t statistics."""
        return self._estimate.coefficients.t_test()[0]

    @property
    def p(self) -> Vector:
        """Their two-sided p-values."""
        return self._estimate.coefficients.t_test()[1]

    @property
    def vcov(self) -> Vector:
        """Their covariance matrix."""
        root = self._estimate.coefficients.root
        return np.asarray(root @ root.T)

    @property
    def intercept(self) -> float:
        """NaN in a model without one."""
        return float(self._estimate.coef[0]) if self._estimate.intercept else np.nan

    @property
    def slope(self) -> float:
        """The coefficient of the only predictor."""
        self._require_line("slope")
        return float(self._estimate.coef[-1])

    @property
    def r(self) -> float:
        """The correlation of the response with the only predictor."""
        self._require_line("r")
        self._estimate.require_least_squares("r")
        return statistics.r(self._estimate)

    @property
    def n(self) -> int:
        """The number of rows used."""
        return int(self._estimate.n)

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped for a missing value."""
        return int(self._model.missing)

    @property
    def df_resid(self) -> int:
        """The residual degrees of freedom."""
        return int(self._estimate.df_resid)

    @property
    def sigma(self) -> float:
        """The residual standard deviation, or a robust method's scale."""
        if not self._estimate.has_scale:
            self._estimate.require_least_squares("sigma")
        return float(self._estimate.sigma)

    @property
    def r2(self) -> float:
        """R²; uncentred without an intercept."""
        return self._statistic("r2")

    @property
    def adj_r2(self) -> float:
        """R², adjusted for the number of terms."""
        return self._statistic("adj_r2")

    @property
    def r2_within(self) -> float:
        """The share explained of what the absorbed effects leave."""
        self._estimate.require_least_squares("r2_within")
        self._absorption("r2_within")
        return float(statistics.r2_within(self._estimate))

    @property
    def sst(self) -> float:
        """The total sum of squares."""
        return self._statistic("sst")

    @property
    def ssm(self) -> float:
        """The model's sum of squares."""
        return self._statistic("ssm")

    @property
    def sse(self) -> float:
        """The residual sum of squares."""
        return self._statistic("sse")

    @property
    def f(self) -> float:
        """The F statistic of all terms but the intercept; a Wald test under robust errors."""
        return self._statistic("f")

    @property
    def f_p(self) -> float:
        """Its p-value."""
        return self._statistic("f_p")

    @property
    def loglik(self) -> float:
        """The log-likelihood, on the scale of the response's own column."""
        return self._statistic("loglik")

    @property
    def aic(self) -> float:
        """Akaike's criterion, comparable between `y` and `log(y)`."""
        return self._statistic("aic")

    @property
    def bic(self) -> float:
        """Schwarz's criterion, comparable in the same way."""
        return self._statistic("bic")

    @property
    def fitted(self) -> Vector:
        """On the model's scale, one for each row of the data; NaN where the row was not used."""
        return self._diagnosis.fitted

    @property
    def residuals(self) -> Vector:
        """The response less `fitted`, not weighted."""
        return self._diagnosis.residuals

    def coefficients(
        self, level: float = 0.95, alternative: Alternative = "two-sided", null: Mapping[str, float] | None = None
    ) -> Table:
        """Estimates, t tests and intervals. `null` maps a term to its value under the hypothesis.

        Examples:
            >>> health.coefficients(alternative="less", null={"steps": -0.1}).columns[:5]
            ['term', 'estimate', 'std_error', 'statistic', 'p_value']
        """
        return self._table(coefficient_table(self._estimate, level, alternative, null))

    def statistics(self) -> Table:
        """One row with the numbers that describe the whole model.

        Examples:
            >>> health.statistics()["df_resid"].item()
            98
        """
        return self._table(one_row(statistics.statistics(self._model)))

    def descriptives(self) -> Table:
        """Mean, spread and range of the response and each term, and how each relates to the response.

        Examples:
            >>> health.descriptives()["variable"].to_list()
            ['bmi', 'steps']
        """
        return self._table(statistics.descriptives(self._model))

    def anova(self, kind: Literal["overall", "sequential", "marginal", "type3", "lack-of-fit"] = "overall") -> Table:
        """The analysis of variance: of the model, of each term in turn, or of each after the others (type II or III).

        `"lack-of-fit"` splits the residuals by the replicates. Under robust errors, each F is Wald's.

        Examples:
            >>> health.anova()["source"].to_list()
            ['Model', 'Residual', 'Total']
        """
        return self._table(anova(self._model, kind))

    def hypothesis(self, *constraints: str, level: float = 0.95) -> Table:
        """The F test of constraints. With one, the estimate is that of its terms, all moved to the left.

        Examples:
            >>> health.hypothesis("Intercept + 9*steps = 25")["df"].item()
            1
        """
        self._warn_if_rough()
        return self._table(one_row(hypothesis(self._estimate, constraints, level)))

    def influence(self, dfbetas: bool = False) -> Table:
        """Residuals, leverage, Cook's distance and DFFITS, for each row of the data.

        Examples:
            >>> round(health.influence()["leverage"].sum(), 9)
            2.0
        """
        cells = stack(list(influence(self._model, dfbetas)), chunked=not self._pandas)
        return to_table(cells, self._pandas, self._model.passes().source.index)

    def vif(self) -> Table:
        """Variance inflation factors, generalised for a term of several columns.

        Examples:
            >>> suora.fit("price ~ area + rooms", "examples/houses.csv").vif().columns
            ['term', 'vif']
        """
        return self._table(vif_table(self._model.baseline.estimate))

    def tests(self) -> Table:
        """The classical tests on the residuals. `check` is the better guide to what matters.

        Examples:
            >>> health.tests()["test"][0]
            'shapiro-wilk'
        """
        return self._table(residual_tests(self._model))

    def check(self) -> Checks:
        """Verdicts on the assumptions, with advice.

        Examples:
            >>> health.check().problems
            []
        """
        if self._checks is None:
            self._checks = Checks(
                *verdicts(self._diagnosis, self._request.suggest if self._request else str), self._pandas
            )
        return self._checks

    def boxcox(self, level: float = 0.95) -> Table:
        """The power of the response that fits best, its interval, and the nearest simple `power` (0 is the log).

        Examples:
            >>> suora.fit("price ~ log(area) + district", "examples/houses.csv").boxcox()["power"].item()
            0.0
        """
        return self._table(one_row(boxcox(self._model, level)))

    def invert(
        self,
        y: Any,
        level: float = 0.95,
        replicates: Any = 1,
        interval: Literal["inversion", "wald"] = "inversion",
        weights: Any = None,
        *,
        sample: str | None = None,
        factor: str | float | None = None,
        blank_sd: float | None = None,
    ) -> Table:
        """The x behind each mean of `replicates` readings.

        `y` may be a table with the response's column. Rows with the same `sample` are then averaged,
        and the result is multiplied by the dilution `factor` after its range is checked.

        Examples:
            >>> round(standards.refit(weights="1/conc^2").invert(0.5)["estimate"].item())
            25
        """
        is_bare = not (is_table(y) or is_path(y))
        data = open_data({self.response: y} if is_bare else y)
        curve = Curve(self._model, "invert()", weights, data.names)
        found = invert_readings(curve, data, level, replicates, interval, sample, factor, blank_sd, flag=not is_bare)
        self._warn_of_failed("The results", *_OF_CALIBRATION)
        pandas = wants_pandas(y, self._pandas)
        return self._warned(found, pandas, getattr(data, "index", None) if sample is None else None)

    def recovery(self) -> Table:
        """Each standard of a calibration calculated back, with its recovery in percent.

        Examples:
            >>> standards.recovery().columns
            ['conc', 'signal', 'estimate', 'recovery']
        """
        return self._table(back_calculate(Curve(self._model, "recovery()")))

    def control(
        self,
        low: float | None = None,
        high: float | None = None,
        level: float = 0.95,
        of: Literal["observation", "mean"] = "observation",
    ) -> Table:
        """Each range of x in which a new observation, or the mean, stays within the limits. One limit is one-sided.

        For a shelf life, use `suora.shelf_life`.

        Examples:
            >>> standards.control(low=0.2, high=0.8).columns
            ['x_low', 'x_high', 'extrapolated']
        """
        return self._warned(control(Curve(self._model, "control()"), low, high, level, of), self._pandas)

    def standard_addition(self, level: float = 0.95) -> Table:
        """The amount in a sample, from a line of signal against added amount: the intercept over the slope.

        Examples:
            >>> round(suora.fit([0, 5, 10, 15], [0.21, 0.30, 0.41, 0.50]).standard_addition()["estimate"].item(), 1)
            10.6
        """
        found = standard_addition(Curve(self._model, "standard_addition()"), level)
        self._warn_of_failed("The results", *_OF_CALIBRATION)
        return self._warned(found, self._pandas)

    def bias(self, at: Any, level: float = 0.95) -> Table:
        """In a comparison of two methods, the fitted y minus x at some decision levels of x.

        Examples:
            >>> suora.fit([1, 2, 3, 4, 5], [1.1, 2.3, 3.2, 4.5, 5.4], method="deming").bias([2, 4]).columns
            ['x', 'bias', 'conf_low', 'conf_high']
        """
        return self._warned(bias(Curve(self._model, "bias()"), at, level), self._pandas)

    def detection_limits(self, alpha: float = 0.05, k: float = 3, blank_sd: float | None = None) -> Table:
        """The limits of decision, detection and quantification by DIN 32645, and those of ICH Q2.

        Examples:
            >>> standards.refit(weights="1/conc^2").detection_limits(blank_sd=0.0005).columns[:2]
            ['decision_limit', 'detection_limit']
        """
        limits = detection_limits(Curve(self._model, "detection_limits()"), alpha, k, blank_sd)
        self._warn_of_failed("The limits", *_OF_CALIBRATION)
        return self._table(one_row(limits))

    def refit(self, formula: str | None = None, **changes: Any) -> Fit:
        """Fit the same data with another formula or other options. None takes an option away; exclusions add.

        Examples:
            >>> health.refit(vcov="HC3", exclude=[0]).n
            99
        """
        if self._request is None or "by" in changes:
            raise ModelError("refit() needs the data and gives one fit. Call suora.fit instead.")
        request = self._request.changed({"formula": formula, **changes})
        return self._request.member(request) if self._request.member else fit_request(request)

    def summary(
        self,
        level: float = 0.95,
        alternative: Alternative = "two-sided",
        null: Mapping[str, float] | None = None,
        check: bool = True,
    ) -> Document:
        """What `print` shows, with options, and also as Markdown, LaTeX or HTML.

        Examples:
            >>> str(health.summary(check=False)).startswith("bmi = ")
            True
        """
        parts = summary(self._model, level, alternative, null)
        if check and self._model.source:
            parts += brief_verdicts(self.check().in_order())
        return Document(parts)

    def explain(
        self,
        at: Any = None,
        level: float = 0.95,
        alternative: Alternative = "two-sided",
        null: Mapping[str, float] | None = None,
        digits: int = 4,
        table: bool = False,
    ) -> Document:
        """The worked solution. `at` adds predictions; `table` adds the t* of a printed table.

        Examples:
            >>> "b₁ = r · s_y / s_x" in str(health.explain(at=9))
            True
        """
        solution = explain(self._diagnosis, at, level, alternative, null, digits, table)
        solution.parts += notes(self._failed("These tests and intervals", *CHECK_NAMES[:-1]))
        return solution

    def plot(
        self,
        kind: PlotKind = "fit",
        ax: Axes | None = None,
        *,
        level: float = 0.95,
        residuals: bool = False,
        scale: Literal["original", "model"] | None = None,
        of: str | None = None,
        by: str | None = None,
        at: Mapping[str, Any] | None = None,
        terms: str | Sequence[str] | None = None,
    ) -> Figure:
        """A Matplotlib figure.

        | keyword | for | meaning |
        |---|---|---|
        | `residuals` | fit | draw them as segments |
        | `scale` | fit, effect | `"model"` leaves transforms as they are; by default a log-log fit has log axes |
        | `of`, `by`, `at` | effect | the variable across, the one with a line for each value, and those held fixed |
        | `terms` | coefficients, partial | which to show |

        Examples:
            >>> health.plot("diagnostics").savefig(folder / "diagnostics.png")
        """
        return plot(self._diagnosis, kind, ax, PlotOptions(level, residuals, scale, of, by, at, terms))

    def save(self, path: FilePath) -> None:
        """Write the model, without its rows, as JSON for `suora.load`.

        Examples:
            >>> health.save(folder / "model.json")
        """
        save(self._model, path)

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        return f"<suora.Fit {self.formula}, n = {self.n}>"

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    def __reduce__(self) -> tuple[Any, ...]:
        """Rows in memory go along. Of any others, what predictions need goes."""
        return Fit, (portable(self._model), None, self._pandas)

    def _warned(self, found: Inversion, pandas: bool, index: Any = None) -> Table:
        give_warnings(found.warnings)
        return to_table(found.cells, pandas, index)

    def _failed(self, what: str, *names: str) -> list[str]:
        """The first problem among the checks that a result depends on."""
        failed = [check for check in self.check().problems if check.name in names] if self._model.source else []
        said = [f"{check.message} {check.suggestion}".strip() for check in failed[:1]]
        return [f"{what} rest on a model that fails a check. {own}" for own in said]

    def _warn_of_failed(self, what: str, *names: str) -> None:
        for sentence in self._failed(what, *names):
            warn(sentence)

    def _statistic(self, name: str) -> float:
        self._estimate.require_least_squares(name)
        return float(statistics.OF_LEAST_SQUARES[name](self._model))

    def _require_line(self, name: str) -> None:
        if not self._estimate.is_line:
            raise ModelError(
                f"{name} is defined for one predictor, but this model has {len(self.terms)} terms. Use coef."
            )
