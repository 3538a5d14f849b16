"""What has been seen of the rows of a model, kept so that verdicts, plots and the report share their passes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from suora.core.types import Vector
from suora.data.tables import among_all
from suora.lazy import lazy
from suora.model.model import Model
from suora.model.rows import Rows

if TYPE_CHECKING:
    from suora.diagnostics.points import Points
    from suora.diagnostics.survey import Survey


class Diagnosis:
    def __init__(self, model: Model) -> None:
        self.model = model

    @lazy
    def survey(self) -> Survey:
        from suora.diagnostics.survey import survey_of

        return survey_of(self.model)

    @lazy
    def points(self) -> Points:
        from suora.diagnostics.points import Points

        return Points(self.model, self.survey)

    @lazy
    def fitted(self) -> Vector:
        return self._for_each_row(lambda rows: rows.fitted)

    @lazy
    def residuals(self) -> Vector:
        return self._for_each_row(lambda rows: rows.residual)

    def _for_each_row(self, find: Callable[[Rows], Vector]) -> Vector:
        parts = self.model.passes().each(lambda rows: among_all(find(rows), rows.columns.kept, rows.block.size))
        values = np.concatenate(list(parts))
        values.flags.writeable = False
        return values
