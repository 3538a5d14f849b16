"""What has been seen of the rows of a model, kept so that verdicts, plots and the report share their passes."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from suora.core.types import Vector
from suora.data.tables import among_all
from suora.model.model import Model
from suora.model.rows import Rows
lazy from suora.diagnostics.points import Points
lazy from suora.diagnostics.survey import Survey, survey_of


class Diagnosis:
    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def survey(self) -> Survey:
        return survey_of(self.model)

    @cached_property
    def points(self) -> Points:
        return Points(self.model, self.survey)

    @cached_property
    def fitted(self) -> Vector:
        return self._for_each_row(lambda rows: rows.fitted)

    @cached_property
    def residuals(self) -> Vector:
        return self._for_each_row(lambda rows: rows.residual)

    def _for_each_row(self, find: Callable[[Rows], Vector]) -> Vector:
        parts = self.model.passes().each(lambda rows: among_all(find(rows), rows.columns.kept, rows.block.size))
        values = np.concatenate(list(parts))
        values.flags.writeable = False
        return values
