"""A model's predictions as traced steps, so that a page gives the same numbers and caveats."""

from functools import reduce
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from suora.core.distributions import t_critical
from suora.core.tracing import Tape, Traced
from suora.core.types import Matrix
from suora.data.block import Block
from suora.formula.functions import DAY_NAMES, MONTH_NAMES
from suora.formula.tracing import traced
from suora.inference.margins import ReferenceGrid
from suora.inference.prediction import OUTSIDE, Predictor
from suora.inference.variables import Variables
from suora.messages import Message
from suora.model.averages import RELATION_GAP, combined
from suora.model.bare import bare
from suora.model.covariance import BLIND_SHARE
from suora.model.model import Model

MOST_PROGRAMMED, MOST_FIELDS = 150, 30
TABULATED, MOST_TABLES = 241, 40
"""Where each prediction has its own degrees of freedom, t* is tabulated at so many values, for so many cells."""
_CALENDAR = {"month": MONTH_NAMES, "weekday": DAY_NAMES}


class Field(NamedTuple):
    name: str
    low: float = 0
    high: float = 0
    is_date: bool = False
    levels: tuple[str, ...] = ()


def why_no_program(model: Model) -> str | None:
    design = model.design
    if model.estimate.absorption:
        return "it would need the effect of every absorbed level"
    if len(model.estimate.terms) > MOST_PROGRAMMED or not 0 < len(design.predictors) <= MOST_FIELDS:
        return "the model has no variables, or too many terms"
    numeric = (node for term in design.formula.terms for node in term if node not in design.factors)
    if any(design.kinds[name] == "text" for node in numeric for name in node.variables):
        return "a term computes with text"
    return None


class Program:
    def __init__(self, model: Model, level: float) -> None:
        self.model, self.level, self.design, self.tape = model, level, model.design, Tape()
        self.variables, self.fields, self.numbers = Variables(model.design), list[Field](), dict[str, Traced]()
        weights = self.design.weights
        self.weights = weights if weights and set(weights.variables) <= set(self.design.ranged) else None
        self.predictor = Predictor(model, level, "original", self.weights)
        self.notes = [*self.predictor.warnings(0, 0, 0)]
        self.caveats: list[tuple[Any, str]] = []
        """Each with the step that says whether it applies."""
        for name in self.design.ranged:
            if name not in self.variables.twofold:
                self.numbers[name] = self._asked(Field(name, *model.range_of(name), self.design.kinds[name] == "date"))
        self.codes = dict(zip(self.design.factors, map(self._code, self.variables.factors, strict=True), strict=True))
        with np.errstate(all="ignore"):
            self.results = self._results()

    def _asked(self, field: Field) -> Traced:
        self.fields.append(field)
        return self.tape.record("field", (), len(self.fields) - 1)

    def _code(self, name: str) -> Any:
        """The number of a category's level. It is asked for, unless numbers decide it."""
        node, levels = self.variables.operand_of(name), self.variables.levels_of(name)
        if name in self.variables.thresholds:
            codes = (levels.index(own) if own in levels else np.nan for own in ("true", "false"))
            return traced(node, self.numbers, self.design.learnt).choose(*codes)
        if node.calls(*_CALENDAR) and node.variables[0] in self.numbers:
            place = self.tape.record(node.value, [self.numbers[node.variables[0]]])
            return place.look_up([levels.index(own) if own in levels else None for own in _CALENDAR[node.value]])
        code = self._asked(Field(name, levels=levels))
        if node.variables[0] in self.variables.twofold:
            self.numbers[node.variables[0]] = code.look_up(np.array(levels, float))
        return code

    def _row(self) -> list[Any]:
        """The working columns."""
        schema, own, row = self.design.schema, bare(self.model.estimate), []
        operands = {node: traced(node, self.numbers, self.design.learnt) for node in set().union(*schema.numbers)}
        levels = dict(zip(self.design.factors, self.design.levels or (), strict=True))
        for numbers, held, shift in zip(schema.numbers, schema.levels, own.shifts, strict=False):
            value = reduce(mul, (operands[node] for node in sorted(numbers, key=str)), 1.0)
            matches = (np.equal(self.codes[node], levels[node].index(level)) for node, level in held.items())
            is_in = reduce(mul, matches, 1.0)
            row.append(value * is_in - shift if own.is_shifted_whole else (value - shift) * is_in)
        return row

    def _results(self) -> dict[str, Any]:
        own, row, estimate = bare(self.model.estimate), self._row(), self.model.estimate

        def length(matrix: Matrix) -> Traced:
            return self.tape.record("length", row, np.nan_to_num(matrix))

        # A level that was not fitted has NaN as its code, which the last part hands on to the fit.
        fit = self.tape.record("dot", row, own.coef) + own.shifts[-1] + 0 * sum(self.codes.values())
        se, distance = length(own.root) * (1 if np.isfinite(own.root).all() else np.nan), length(own.inverse) ** 2
        if own.relations.size:
            is_unknown = length(own.relations) > RELATION_GAP * length(np.diag(1 / own.sizes))
            fit = self._unless(is_unknown, fit, "The fitted rows say nothing of this combination of values.")
        if own.hidden is not None:
            is_blind = length(own.hidden) ** 2 > BLIND_SHARE * distance
            se = self._unless(is_blind, se, "This rests on terms that have no error, so it has no interval.")
        if not np.isfinite(own.root).all():
            self.notes += [note for note in self.model.notes if note.kind == "warning"]
        self.caveats.append((self._is_outside(distance), f"This lies {OUTSIDE}"))
        scatter = np.nan if self.predictor.no_scatter else estimate.sigma**2 / self._weight()
        t, undo = self._critical(), self.design.response.undo if self.predictor.undoes else lambda value: value
        results = {"fit": undo(fit)}
        for name, error in (("conf", se), ("pred", np.sqrt(se**2 + scatter))):
            ends = undo(fit - t * error), undo(fit + t * error)
            results |= {f"{name}_low": np.minimum(*ends), f"{name}_high": np.maximum(*ends)}
        return results

    def _weight(self) -> Any:
        if not self.weights:
            return 1
        weight = traced(self.weights, self.numbers, self.design.learnt)
        is_unusable = np.logical_or(weight < 0, np.equal(1 / weight, 0))
        return self._unless(is_unusable, weight, "A row here has no usable weight, and so no interval of its own.")

    def _unless(self, condition: Any, value: Any, caveat: str) -> Any:
        self.caveats.append((condition, caveat))
        return condition.choose(np.nan, value)

    def _is_outside(self, distance: Any) -> Any:
        outside = distance > self.predictor.farthest
        for name, x in self.numbers.items():
            low, high = self.model.range_of(name)
            outside = np.logical_or(outside, np.logical_or(x < low, x > high))
        return outside

    def _critical(self) -> Any:
        covariance = self.model.estimate.covariance
        if covariance.is_uniform:
            return t_critical(self.level, covariance.df)
        categories = [field for field in self.fields if field.levels]
        cells = int(np.prod([len(field.levels) for field in categories]))
        if len(self.numbers) > 1 or cells > MOST_TABLES or len(categories) < len(self.codes) or self.variables.twofold:
            self.notes.append(
                Message("With so few clusters, each interval needs work that this page cannot do: use predict.")
            )
            return np.nan
        return self._tabulated([field.name for field in categories])

    def _tabulated(self, categories: list[str]) -> Any:
        """For each cell, along the one number. It is taken as constant far beyond the data."""
        grid, cell, place = ReferenceGrid(self.model, None, "This"), 0, 0
        for name in categories:
            cell = cell * len(self.variables.levels_of(name)) + self.codes[self.variables.operand_of(name)]
        settings: list[dict[str, float]] = [{}]
        for name, x in self.numbers.items():
            low, high = self.model.range_of(name)
            # As far again beyond the data, but not across zero, where the model may be undefined.
            start = max(2 * low - high, low / 4) if low > 0 else low
            end = 2 * high - low
            settings = [{name: value} for value in np.linspace(start, end, TABULATED)]
            place = np.minimum(np.maximum((x - start) / (end - start), 0), 1) * (TABULATED - 1)
        sums = np.stack([grid.sums(categories, own) for own in settings], axis=1)
        t = t_critical(self.level, combined(self.model.estimate, sums.reshape(-1, sums.shape[-1])).df)
        return self.tape.record("look_up", [cell * len(settings) + place], np.where(np.isfinite(t), t, None))

    @property
    @np.errstate(all="ignore")
    def is_monotone(self) -> bool:
        """Whether it is a curve of one number that a reading can be traced back along."""
        if len(self.fields) != 1 or self.design.factors or self.fields[0].is_date or self.model.estimate.stages:
            return False
        x = np.linspace(self.fields[0].low, self.fields[0].high, TABULATED)
        steps = np.diff(self.predictor(Block({self.fields[0].name: x}, len(x)), checked=False)["fit"])
        return bool((steps > 0).all() or (steps < 0).all())

    def written(self) -> dict[str, Any]:
        results = {name: self.tape.place_of(value) for name, value in self.results.items()}
        caveats = [(self.tape.place_of(condition), text) for condition, text in self.caveats]
        ranges = [(field.low, field.high) for field in self.fields]
        return {"steps": self.tape.steps, "results": results, "caveats": caveats, "ranges": ranges, "notes": self.notes}
