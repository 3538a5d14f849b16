"""Repairs that change the formula: other scales for x and y, powers, splines, products and seasons."""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from suora.core.types import Vector
from suora.diagnostics.signs import LEAST_GAIN, Repair, charge_for
from suora.diagnostics.study import Axis, Remedy, Study
from suora.errors import SuoraError
from suora.formula.design import Design
from suora.formula.parser import parse_formula
from suora.formula.syntax import Node, Term, call, name, number, power
from suora.wording import listing

SCALES = {"log": "the logarithm", "sqrt": "the square root", "reciprocal": "the reciprocal"}
QUICK_CELLS = 20_000
"""A design with fewer is refitted so fast that repairs can be tried without a sign to point to them."""
UNFAMILIAR = 2.5
"""Charged for any scale but the logarithm, whose coefficients are the easiest to read."""


class Rewrite(NamedTuple):
    response: Node
    terms: tuple[Term, ...]
    """As they would be written."""
    steps: tuple[str, ...] = ()
    df: int = 0
    surcharge: float = 0
    is_flexible: bool = False
    adds_intercept: bool = False


def _scaled(node: Node, scale: str) -> Node:
    return power(node, -1) if scale == "reciprocal" else call(scale, node)


def _scales_for(values: Vector) -> list[str]:
    """A scale that is nearly a straight line over the values would change nothing."""
    low, high = values.min(), values.max()
    if low < 0 or high < 1.1 * low:
        return []
    return list(SCALES) if low > 0 else ["sqrt"]


def _is_quick(study: Study) -> bool:
    return bool(study.n * study.estimate.rank < QUICK_CELLS)


class Rewriter:
    def __init__(self, study: Study, along: str) -> None:
        """`along` names the axis on which the residuals bend most."""
        self.study, design = study, study.design
        self._start = Rewrite(design.formula.response, design.schema.terms)
        axes = [axis for axis in study.axes if axis.node]
        self._plain = [axis for axis in axes if self._is_plain(axis)]
        self._curved = [axis for axis in axes if axis.name == along] or axes[: 3 if _is_quick(study) else 1]

    def _is_plain(self, axis: Axis) -> bool:
        node = axis.node
        return bool(node and node.op == "name" and axis.degree == 1 and self.study.design.kinds[node.value] == "number")

    def of_predictors(self) -> list[Repair]:
        start, design = self._start, self.study.design
        lacks_constant = not design.formula.intercept and not design.factors
        freed = [start._replace(steps=("restore the intercept",), df=1, adds_intercept=True)] * lacks_constant
        return self._tried([*freed, *self._x_scales(start), *self._curves(start), *self._products()])

    def of_products(self) -> list[Repair]:
        return self._tried(self._products())

    def of_response(self) -> list[Repair]:
        """Each scale of y with each of x; and the best of y with the curves too."""
        study, response = self.study, self._start.response
        scales = _scales_for(study.rows.response) if response.op == "name" and study.design.formula.intercept else []
        starts = [
            self._start._replace(
                response=_scaled(response, scale),
                steps=(f"take {SCALES[scale]} of {response.label}",),
                df=1,
                surcharge=UNFAMILIAR * (scale != "log"),
            )
            for scale in scales
        ]
        found = [self._tried([start, *self._x_scales(start)]) for start in starts]
        if not any(found):
            return []
        best = max(range(len(starts)), key=lambda k: max((repair.score for repair in found[k]), default=-np.inf))
        return [*chain(*found), *self._tried(own for k in {0, best} for own in self._curves(starts[k]))]

    def seasons(self) -> list[Repair]:
        design, start = self.study.design, self._start
        time = design.time if design.time and design.kinds[design.time] == "date" else None
        terms = {season: (call(season, name(time)),) for season in ("month", "weekday")} if time else {}
        return self._tried(
            start._replace(terms=(*start.terms, term), steps=(f"add the {season}",), df=11 if season == "month" else 6)
            for season, term in terms.items()
            if term not in start.terms
        )

    def _x_scales(self, start: Rewrite) -> Iterator[Rewrite]:
        allowed = {axis.name: _scales_for(axis.values) for axis in self._plain}
        changes = [([axis], scale) for axis in self._curved for scale in allowed.get(axis.name, ())]
        if len(positive := [axis for axis in self._plain if "log" in allowed[axis.name]]) > 1:
            changes.append((positive, "log"))
        for axes, scale in changes:
            chosen = [axis.node for axis in axes]
            terms = tuple(
                tuple(_scaled(node, scale) if node in chosen else node for node in term) for term in start.terms
            )
            surcharge = start.surcharge + UNFAMILIAR * (scale != "log")
            yield Rewrite(start.response, terms, self._steps(start, axes, scale), start.df + 1, surcharge)

    def _steps(self, start: Rewrite, axes: list[Axis], scale: str) -> tuple[str, ...]:
        """The same scale for y and x is told as one step."""
        response, names = self._start.response, [axis.name for axis in axes]
        if start.steps and start.response == _scaled(response, scale):
            scaled = "both" if len(self.study.axes) == 1 else listing([response.label, *names], 5)
            return (f"take {SCALES[scale]} of {scaled}",)
        return (*start.steps, f"take {SCALES[scale]} of {listing(names, 4)}")

    def _curves(self, start: Rewrite) -> Iterator[Rewrite]:
        for axis in self._curved:
            distinct = len(np.unique(axis.values))
            spare_values = distinct - 1 - max(axis.degree, 1)
            spare_df = min(self.study.df // 3, max(self.study.df // 8, 3))
            for terms, step, df in _curves_in(axis, start.terms, self.study.design):
                if df <= min(spare_values, spare_df):
                    yield Rewrite(start.response, terms, (*start.steps, step), start.df + df, start.surcharge + 1, True)

    def _products(self) -> Iterator[Rewrite]:
        start, singles = self._start, [term for term in self._start.terms if len(term) == 1]
        if len(singles) > 4 or self.study.basis is None:
            return
        for first, second in combinations(singles, 2):
            if not any({*first, *second} <= set(term) for term in start.terms):
                step = f"let the effect of {first[0].label} depend on {second[0].label}"
                yield start._replace(terms=(*start.terms, (*first, *second)), steps=(step,), df=1, surcharge=2)

    def _tried(self, rewrites: Iterable[Rewrite]) -> list[Repair]:
        return list(filter(None, map(self._try, rewrites)))

    def _try(self, rewrite: Rewrite) -> Repair | None:
        study = self.study
        intercept = study.design.formula.intercept or rewrite.adds_intercept
        code = study.design.formula._replace(response=rewrite.response, intercept=intercept).with_only(rewrite.terms)
        changes: Remedy = {"formula": code}
        weights = study.weights
        rescales_y = rewrite.response != self._start.response
        # Weights by x describe the spread of y on its old scale.
        if rescales_y and weights and set(weights.variables) <= set(study.design.predictors):
            weights, changes["weights"] = None, None
        try:
            after = study.rewritten(parse_formula(code, list(study.design.kinds)), weights, changes)
        except SuoraError:
            return None
        added = study.df - after.df
        if after.df < 3 or after.estimate.aliased.sum() > study.estimate.aliased.sum():
            return None
        df = max(rewrite.df, added)
        # Bartlett's factor, which makes the ratio a χ² in small samples too.
        gain = (study.deviance - after.deviance) * (study.df - added / 2 - 1) / study.n
        return Repair(
            "linearity",
            listing(rewrite.steps),
            gain,
            charge_for(df) + rewrite.surcharge,
            changes,
            after=lambda: after,
            is_flexible=rewrite.is_flexible,
            changes_x=rewrite.terms != self._start.terms,
        )


def best_product(study: Study) -> Repair | None:
    """An interaction that is clearly lacking. It may bend nothing, so a small model is always tried for one."""
    found = Rewriter(study, "").of_products() if _is_quick(study) and len(study.design.predictors) > 1 else []
    worthwhile = [one for one in found if one.gain > one.charge - UNFAMILIAR and one.gain > LEAST_GAIN * study.n]
    return max(worthwhile, key=lambda one: one.score, default=None)


def _curves_in(axis: Axis, terms: tuple[Term, ...], design: Design) -> Iterator[tuple[tuple[Term, ...], str, int]]:
    """The terms with a curve in one operand, what to call that, and the columns that it adds."""
    node = axis.node
    assert node
    is_date = any(design.kinds[variable] == "date" for variable in node.variables)
    if axis.degree == 1 and not is_date:
        square, cube = (power(node, 2),), (power(node, 3),)
        yield (*terms, square), f"add the square of {axis.name}", 1
        yield (*terms, square, cube), f"add the square and the cube of {axis.name}", 2
    if axis.degree > 1:
        yield (*terms, (power(node, axis.degree + 1),)), f"add the next power of {axis.name}", 1
    is_own = [
        len(term) == 1 and (term[0] == node or term[0].args[:1] == (node,)) and term[0] not in design.factors
        for term in terms
    ]
    others, had = [term for term, own in zip(terms, is_own, strict=True) if not own], sum(is_own)
    if any(node in term for term in others) or not had:
        return
    at = is_own.index(True)
    for columns in (2, 4, 6, 9) if is_date else (4, 6, 9):
        spline = (call("spline", node, number(columns)),)
        step = f"let {axis.name} follow a smooth curve, a spline of {columns} columns"
        yield (*others[:at], spline, *others[at:]), step, max(columns - had, 1)
