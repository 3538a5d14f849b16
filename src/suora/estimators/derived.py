"""Models with absorbed effects or instruments. Their rows are held in memory, and fitted through a stand-in."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from suora.core.parallel import serial_blas
from suora.core.types import Index, Vector
from suora.data.column import encode_keys
from suora.data.memory import MemorySource, all_rows
from suora.data.source import Source
from suora.errors import ModelError
from suora.estimators.absorbed import Absorbing, Factors
from suora.estimators.choice import Choice
from suora.estimators.learning import freeze, learn_constants
from suora.estimators.least_squares import dropped
from suora.estimators.stand_in import ROW_WEIGHTS, Workbench
from suora.estimators.summarising import fast_pass
from suora.estimators.two_stage import Named, TwoStage
from suora.formula.design import Design
from suora.formula.syntax import name
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Message, Option
from suora.model.absorption import ABSORBED_LEVERAGE, Absorption
from suora.model.estimate import Method
from suora.model.model import Model, StandIn
from suora.wording import counted


class Derivation:
    def __init__(self, design: Design, source: Source, choice: Choice) -> None:
        _require_suited(design, choice)
        self.design, self.source, self.choice = design, source, choice
        self.absorbing: Absorbing | None = None
        whole = all_rows(source, "Absorbed effects and instruments")
        complete, self.weights = design.used(whole)
        self.rows, self.missing = complete.block, len(complete.missing)
        self.notes = dropped(self.missing, complete.lacking)
        if design.formula.absorbed and self.rows.size:
            self._find_levels(whole.size)
        if not self.rows.size:
            raise ModelError(" ".join(["No rows are left to fit.", *self.notes]))

    def _find_levels(self, size: int) -> None:
        factors = Factors.of(self.design, self.rows)
        if (is_alone := factors.alone()) is not None:
            alone, kept = np.zeros(size, bool), np.flatnonzero(~is_alone)
            alone[self.rows.span] = is_alone
            self.design.selection = self.design.selection._replace(alone=alone)
            self.rows, factors = self.rows.take(kept), factors.without(is_alone)
            self.weights = None if self.weights is None else self.weights[kept]
            count = counted(int(is_alone.sum()), "row")
            note = Message(f"Dropped {count} alone in a level of the absorbed effects, which fit them exactly.")
            self.notes += (note,)
        self.absorbing = Absorbing(factors, self.weights)

    def fitted(self, refine: Callable[[Model], Model]) -> Model:
        """`refine` gives a stand-in its errors."""
        columns, y = self._written_out(self.design)
        formula, absorption, instruments = self.design.formula, None, self._instruments()
        with serial_blas():
            if self.absorbing:
                (*z, y), absorption = self.absorbing.within([*(values for _, values in columns + instruments), y])
                within = [(label, values) for (label, _), values in zip(columns + instruments, z, strict=True)]
                columns, instruments = within[: len(columns)], within[len(columns) :]
                absorption = absorption.of_only([*range(len(columns)), -1])
            if not formula.instruments:
                return self._public(refine(self._bench().fit(y, columns)), absorption)
            count = len(columns) - self.design.schema.endogenous
            two_stage = TwoStage(self._bench(), refine, y, columns[:count], columns[count:], instruments)
            return self._public(refine(two_stage.second), absorption, two_stage)

    def _written_out(self, design: Design) -> tuple[Named, Vector]:
        """The columns but the intercept, and the response."""
        rows = MemorySource([self.rows], ())
        if design.plan.learnt:
            learn_constants(design, rows)
        if design.factors:
            freeze(design, fast_pass(design, rows), False)
        first, names = int(design.formula.intercept), design.schema.names
        if len(names) * self.rows.size > 5 * VALUES_IN_MEMORY:
            raise ModelError(
                f"{len(names):,} columns of {self.rows.size:,} rows are too many to hold. Absorb a category."
            )
        columns, response = design.columns_of_used(self.rows), design.plan.response - 1
        values = design.written_out(columns)[first:] if design.factors else columns.vectors[:response]
        return list(zip(names[first:], values, strict=True)), columns.vectors[response]

    def _instruments(self) -> Named:
        """They are coded beside the exogenous terms, which decide whether a category keeps its baseline."""
        formula = self.design.formula
        if not formula.instruments:
            return []
        terms = formula.exogenous + formula.instruments
        design = self.design.with_formula(formula._replace(terms=terms, endogenous=len(formula.instruments)))
        columns = self._written_out(design)[0]
        return columns[len(columns) - design.schema.endogenous :]

    def _bench(self) -> Workbench:
        design, rows = self.design, self.rows
        keys: dict[str, Any] = {column: self._clusters(column) for column in design.clusters}
        clusterings = list(keys.values())
        if design.time:
            keys[design.time] = rows.columns[design.time]
        if self.weights is not None:
            keys[ROW_WEIGHTS] = self.weights
        if self.absorbing is None:
            return Workbench(design, replace(rows, columns=keys))
        if self.choice.vcov.startswith("HC") and (leverages := self._leverages(self.absorbing)) is not None:
            keys[ABSORBED_LEVERAGE] = leverages
        return Workbench(design, replace(rows, columns=keys), self.absorbing.count(clusterings), self.absorbing.beside)

    def _clusters(self, column: str) -> Index:
        factors = self.absorbing and self.absorbing.factors
        if factors and (name(column),) in factors.terms:
            return factors.codes[factors.terms.index((name(column),))]
        return encode_keys(self.rows.columns, [column]).codes

    def _leverages(self, absorbing: Absorbing) -> Vector | None:
        """HC2 and HC3 need them. The others only look for rows that have a term to themselves, if that is quick."""
        is_needed = self.choice.vcov in ("HC2", "HC3")
        is_quick = absorbing.dummies.starts[-1] * self.rows.size < 1e7
        leverages = absorbing.dummies.leverages() if is_needed or is_quick else None
        if is_needed and leverages is None:
            reason = " needs each row's leverage, which so many absorbed levels put out of reach. Pass "
            raise ModelError(Option("vcov", self.choice.vcov), reason, Option("vcov", "HC1"), ".")
        return leverages

    def _public(self, stand_in: Model, absorption: Absorption | None, two_stage: TwoStage | None = None) -> Model:
        """The stand-in's answer, for the design that the user wrote."""
        own, absorbing = stand_in.estimate, self.absorbing
        decomposition = replace(own.decomposition, written=self.design.schema.coding, absorption=absorption)
        estimate = replace(own, design=self.design, decomposition=decomposition)
        if two_stage:
            self.notes += two_stage.notes
            method = Method("2sls", "Two-stage least squares", np.nan, own.sigma)
            estimate = replace(estimate, method=method, stages=two_stage.stages())
        units, take_out = (absorbing.factors.codes[0], absorbing.take_out) if absorbing else (None, None)
        kept = StandIn(stand_in, units, take_out, two_stage.tests if two_stage else None)
        return Model(estimate, self.source, self.missing, (*self.notes, *stand_in.notes), kept)


def _require_suited(design: Design, choice: Choice) -> None:
    what = "Instruments" if design.formula.instruments else "Absorbed effects"
    if design.by:
        raise ModelError(f"{what} do not go with ", Option("by"), ". Fit each group with ", Option("where"), ".")
    if choice.estimator.needs != "moments":
        raise ModelError(f"{what} go with least squares, not with ", choice.estimator.option, ".")
    if design.formula.instruments and choice.vcov == "bootstrap":
        reason = "Draws in which the instruments are weak have no variance, so they do not go with "
        raise ModelError(
            reason, Option("vcov", "bootstrap"), ". Pass ", Option("vcov", "HC1"), " or ", Option("cluster"), "."
        )
