"""Two-stage least squares.

The stand-in has the first stage's fitted values as its columns, and as its response their fit plus the residuals of
the equation itself. Least squares then gives the same coefficients, with the residuals that the errors need.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from suora.core.distributions import chi_square_p_value
from suora.core.types import Matrix, Vector
from suora.errors import ModelError
from suora.estimators.stand_in import ROW_WEIGHTS, Workbench
from suora.messages import Message, warning
from suora.model.combinations import FTest
from suora.model.covariance import Classical
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.stages import AndersonRubin, Stages
from suora.wording import counted, listing, quoted

type Named = list[tuple[str, Vector]]


@dataclass
class TwoStage:
    bench: Workbench
    refine: Callable[[Model], Model]
    """Gives a fit the errors that were asked for."""
    y: Vector
    exogenous: Named
    endogenous: Named
    instruments: Named

    def _on_instruments(self, values: Vector) -> Model:
        return self.bench.fit(values, self.exogenous + self.instruments)

    @cached_property
    def _first(self) -> list[Model]:
        for label, values in self.endogenous:
            if not np.ptp(values):
                raise ModelError(f"{quoted(label)} is constant, or the absorbed effects determine it.")
        first = [self._on_instruments(values) for _, values in self.endogenous]
        if (count := len(self._excluded(first[0].estimate))) < len(first):
            raise ModelError(
                f"{counted(len(first), 'instrumented column')} cannot do with {counted(count, 'instrument')}. "
                "Only those count that the other terms and any absorbed effects do not determine."
            )
        return first

    def _excluded(self, estimate: Estimate, count: int = 0) -> Matrix:
        """The directions of the last columns: by default, of the instruments."""
        is_last = np.arange(len(estimate.terms))[::-1] < (count or len(self.instruments))
        return np.eye(len(is_last))[is_last & ~estimate.aliased]

    @cached_property
    def _left(self) -> list[Vector]:
        """What the first stages leave."""
        return list(map(_residuals, self._first))

    @cached_property
    def second(self) -> Model:
        each = zip(self.endogenous, self._left, strict=True)
        columns = self.exogenous + [(label, values - left) for (label, values), left in each]
        coef = self.bench.fit(self.y, columns).estimate.coef
        slopes, response = np.nan_to_num(coef[-len(self.endogenous) :]), self.y
        for slope, left in zip(slopes, self._left, strict=True):
            response = response - slope * left
        return self.bench.fit(response, columns)

    @property
    def notes(self) -> tuple[Message, ...]:
        is_idle = self._first[0].estimate.aliased[-len(self.instruments) :]
        idle = [quoted(label) for (label, _), own in zip(self.instruments, is_idle, strict=True) if own]
        return (warning(f"As instruments, these add nothing to the other terms: {listing(idle)}."),) * bool(idle)

    def stages(self) -> Stages:
        first = [self.refine(model).estimate for model in self._first]
        tests = [estimate.test_along(self._excluded(estimate)) for estimate in first]
        stages = Stages({label: test for (label, _), test in zip(self.endogenous, tests, strict=True)})
        if len(first) > 1:
            return stages._replace(joint=self._cragg_donald())
        has_rule = stages.is_weak and tests[0].statistic > 0 and self.second.estimate.se[-1] > 0
        return stages._replace(weak=self._anderson_rubin(first[0], tests[0])) if has_rule else stages

    def _cragg_donald(self) -> float:
        """The classical first-stage F of the combination of the columns that the instruments explain least."""
        estimate, left = self._first[0].estimate, np.array(self._left)
        explained = np.array([self._excluded(estimate) @ model.estimate.solved.in_basis for model in self._first])
        noise = left * self.bench.keys.columns.get(ROW_WEIGHTS, 1) @ left.T / estimate.df_resid
        weakness = np.linalg.eigvals(np.linalg.pinv(explained @ explained.T) @ noise).real.max()
        return float(1 / weakness / explained.shape[1])

    def _anderson_rubin(self, first: Estimate, test: FTest) -> AndersonRubin:
        """The instruments' covariance is quadratic in the slope, so three fits give it."""
        x, second, directions = self.endogenous[0][1], self.second.estimate, self._excluded(first)
        centre, unit = second.coef[-1], second.sigma / first.sigma
        at_centre, beyond = (
            self.refine(self._on_instruments(self.y - slope * x)).estimate for slope in (centre, centre + unit)
        )
        roots = (estimate.covariance.root_along(directions) for estimate in (at_centre, beyond, first))
        at_0, at_1, of_x = (root @ root.T for root in roots)
        fitted = np.array([directions @ at_centre.solved.in_basis, -unit * directions @ first.solved.in_basis])
        covariance = np.array([at_0, at_1 - at_0 - unit**2 * of_x, unit**2 * of_x])
        scaling = test.statistic / (fitted[1] @ np.linalg.solve(covariance[2], fitted[1]))
        return AndersonRubin(float(centre), float(unit), fitted, covariance, float(scaling), test.df_resid)

    def tests(self) -> dict[str, tuple[float, float]]:
        return {"wu-hausman": self._wu_hausman(), "sargan": self._sargan()}

    def _wu_hausman(self) -> tuple[float, float]:
        """Whether what the instruments leave of x adds to the equation."""
        added = [("(left)", left) for left in self._left]
        estimate = self.refine(self.bench.fit(self.y, self.exogenous + self.endogenous + added)).estimate
        test = estimate.test_along(self._excluded(estimate, len(added)))
        return test.statistic, test.p_value

    def _sargan(self) -> tuple[float, float]:
        """Whether the instruments explain the residuals. Under robust errors it is Wald's test of the same."""
        estimate = self.refine(self._on_instruments(_residuals(self.second))).estimate
        excluded = self._excluded(estimate)
        used = np.array([excluded @ model.estimate.solved.in_basis for model in self._first])
        spare = np.linalg.svd(used)[2][len(used) :] @ excluded
        if not len(spare):
            return np.nan, np.nan
        if not isinstance(estimate.covariance, Classical):
            test = estimate.test_along(spare)
            return test.statistic * test.df, test.p_value
        statistic = estimate.n * estimate.ssm / estimate.sst
        return statistic, chi_square_p_value(statistic, len(spare))


def _residuals(model: Model) -> Vector:
    return np.concatenate(list(model.passes().each(lambda rows: rows.residual)))
