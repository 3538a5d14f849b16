"""An estimator with its rows, to be solved once or for each draw of a bootstrap."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from suora.core.types import Index, Vector
from suora.errors import ModelError
from suora.estimators.covariances.bootstrap import Resampling
from suora.estimators.estimator import TOO_TIED, Answer, Estimator, UnsolvableError
from suora.estimators.problem import Line, Problem
from suora.messages import warning
from suora.model.covariance import root_of

MOST_ALIKE = 0.5
"""If a larger share of the draws give just the same line, they cannot show its error."""


class Task(NamedTuple):
    estimator: Estimator
    rows: Line | Problem
    settings: Mapping[str, Any]
    per_row: Mapping[str, Vector]

    def solved(self) -> Answer:
        assert self.estimator.solve
        try:
            answer = self.estimator.solve(self.rows, **{**self.settings, **self.per_row})
        except UnsolvableError as error:
            raise ModelError(self.estimator.option, " ", *error.args) from None
        if not np.isfinite(answer.coef).all():
            raise ModelError(self.estimator.option, " finds no finite slope: x and y are too weakly related.")
        return answer

    def resampled(self, answer: Answer, resampling: Resampling, units: Index) -> Answer:
        count, every = int(units.max()) + 1, np.arange(len(units))
        draws = (own[units].astype(np.intp) for batch in resampling.batches(count, 10) for own in batch.counts)
        estimates = np.array([self._refitted(np.repeat(every, counts), answer.coef) for counts in draws])
        spread = resampling.spread(estimates, count)
        errors = f"{answer.errors}; otherwise {spread.label}" if answer.ranks else spread.label
        root, notes = root_of(spread.meat), (*answer.notes, *spread.notes)
        is_same = np.abs(estimates[:, -1] - answer.coef[-1]) <= 1e-9 * np.abs(answer.coef).max()
        if is_same.mean() > MOST_ALIKE and not answer.ranks and np.nan_to_num(answer.root).any():
            root, notes = root * np.nan, (*notes, warning(TOO_TIED))
        return answer._replace(root=root, errors=errors, df=spread.df, notes=notes)

    def _refitted(self, chosen: Index, start: Vector) -> Vector:
        rows, estimator = self.rows.taken(chosen, start), self.estimator
        settings = {**self.settings, **{name: values[chosen] for name, values in self.per_row.items()}}
        assert estimator.solve
        with suppress(UnsolvableError, np.linalg.LinAlgError), np.errstate(all="ignore"):
            if len(chosen) > len(start) and rows.is_whole:
                if estimator.coefficients:
                    return estimator.coefficients(rows, **settings)
                return estimator.solve(rows, **settings).coef
        return start * np.nan
