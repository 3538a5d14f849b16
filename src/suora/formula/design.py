"""A formula bound to columns. It turns a block into numbers and codes, for fitting and predicting alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import mul

import numpy as np
lazy import polars as pl

from suora.core.columns import Columns
from suora.core.labels import Codes, encode
from suora.core.matrix import DesignMatrix
from suora.core.twofold import Twofold
from suora.core.types import Mask, Matrix, Numbers, Vector
from suora.data.block import Block
from suora.data.column import Kind, as_numbers, as_series, encode_keys, level_names
from suora.errors import DataError, ModelError
from suora.formula import evaluate
from suora.formula.levels import compact, find_level, recode
from suora.formula.plan import Levels, Plan, Schema
from suora.formula.response import Response
from suora.formula.selection import GIVEN, Complete, Selection, complete, require_defined, weights_from
from suora.formula.spec import Spec
from suora.formula.syntax import Formula, Node, Term
from suora.limits import GROUP_CELLS
from suora.messages import Option
from suora.wording import listing, quoted

ALL_ROWS = Selection()


@dataclass(slots=True)
class Design:
    """What was learnt from the rows used is filled in by the first pass, and never changed after it."""

    plan: Plan
    selection: Selection = ALL_ROWS
    has_given_weights: bool = False
    """Whether weights came as values, which a saved model no longer holds."""
    learnt: dict[str, tuple[float, ...]] = field(default_factory=dict)
    levels: Levels | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    """Those that were left off the numbers of a column."""
    groups: pl.Series | None = None
    keys: Codes | None = None
    """The group of every row of a table in memory, found once for all blocks and passes."""
    is_complete: bool = False
    """Whether its columns are bare, unweighted, and known to have every value."""

    @property
    def schema(self) -> Schema:
        return self.plan.schema(self.levels or ())

    @property
    def formula(self) -> Formula:
        return self.plan.spec.formula

    @property
    def response(self) -> Response:
        return Response(self.formula.response, self.learnt)

    @property
    def predictors(self) -> tuple[str, ...]:
        return self.plan.spec.predictors

    @property
    def inputs(self) -> tuple[str, ...]:
        """The predictors, and the columns of any absorbed effects."""
        return self.plan.spec.inputs

    @property
    def shifting(self) -> tuple[str | None, tuple[str, ...]]:
        return self.plan.spec.shifting

    @property
    def kinds(self) -> Mapping[str, Kind]:
        return self.plan.kinds

    @property
    def factors(self) -> list[Node]:
        return self.plan.factors

    @property
    def ranged(self) -> tuple[str, ...]:
        """The predictors that enter as numbers."""
        return self.plan.ranged

    @property
    def verbatim(self) -> frozenset[str]:
        """The columns that are only labels."""
        return self.plan.spec.wanted.verbatim

    @property
    def sole_variable(self) -> str | None:
        """The one numeric variable of a model that has no other."""
        return self.inputs[0] if len(self.inputs) == 1 and self.ranged == self.inputs else None

    @property
    def date(self) -> str | None:
        """The first predictor that is one."""
        return next((name for name in self.predictors if self.kinds[name] == "date"), None)

    @property
    def time(self) -> str | None:
        """The column that puts the rows in order of time, where their own order does not."""
        return self.plan.spec.time or self.date

    @property
    def clusters(self) -> tuple[str, ...]:
        return self.plan.spec.clusters

    @property
    def by(self) -> tuple[str, ...]:
        return self.plan.spec.by

    @property
    def weights(self) -> Node | None:
        """Their expression, unless they were given as values."""
        return self.plan.spec.weights

    @property
    def is_weighted(self) -> bool:
        return self.has_given_weights or self.plan.spec.weights is not None

    @property
    def label(self) -> str | None:
        return self.plan.spec.label

    def rewritten(self, formula: Formula, weights: Node | None) -> Design:
        """Another model for rows that this one has already chosen. Weights that were given are a column of those."""
        spec = Spec(formula, weights, label=self.label, time=self.plan.spec.time)
        return Design(Plan(spec, {**self.kinds, GIVEN.value: "number"}))

    def with_formula(self, formula: Formula) -> Design:
        """For the same rows, with what has been learnt but for the levels."""
        return replace(self, plan=Plan(replace(self.plan.spec, formula=formula), self.kinds), levels=None)

    def used(self, block: Block, chosen: Mask | None = None) -> tuple[Complete, Vector | None]:
        """The rows to fit, and their weights."""
        spec = self.plan.spec
        selected = self.selection.chosen(block, spec, self.learnt)
        if selected is not None:
            chosen = selected if chosen is None else chosen & selected
        node = spec.weights if self.selection.weights is None else GIVEN
        required = (*spec.required, GIVEN.value) if node is GIVEN else spec.required
        rows = complete(self.selection.attached(block), required, chosen)
        weights = weights_from(node, rows.block, self.learnt) if node else None
        if weights is None or weights.all():
            return rows, weights
        positive = np.flatnonzero(weights)
        kept = positive if rows.kept is None else rows.kept[positive]
        return rows._replace(block=rows.block.take(positive), kept=kept), weights[positive]

    def columns(self, block: Block, trusting: bool = False, exact: bool = False) -> Columns:
        """`trusting` skips the search for missing values, where the cross-products would show them."""
        plan = self.plan
        if trusting and (plan.only_bare or self.is_complete) and self.selection is ALL_ROWS:
            return Columns(block.size, [as_numbers(block.columns[str(name)]) for name in plan.bare], [])
        group = self._fitted_group(block) if plan.spec.by else None
        in_known_group = group.codes >= 0 if group and self.groups is not None else None
        (block, kept, missing, lacking), weights = self.used(block, in_known_group)
        vectors = [self._vector(term, block, checked=True) for term in plan.vectors]
        columns = Columns(block.size, vectors, self._factors(block), weights, None, kept, len(missing), lacking)
        if exact:
            columns.precise = [self._precise(term, block) for term in plan.vectors]
        if group:
            self._require_room(columns, len(group.labels))
            columns.group = group if kept is None else group.take(kept)
            columns.missing = np.bincount(group.codes[missing], minlength=len(group.labels))
        return columns

    def columns_of_used(self, block: Block) -> Columns:
        """Of rows that are known to be chosen and complete, without their weights."""
        vectors = [self._vector(term, block, checked=True) for term in self.plan.vectors]
        return Columns(block.size, vectors, self._factors(block))

    def new_columns(self, block: Block, checked: bool = True) -> Columns:
        """New rows, with zeros for the response. Unchecked, an undefined value gives NaN."""
        kept = None
        if checked:
            block, kept, *_ = complete(block, self.plan.spec.inputs)
        group = self.known_group(block) if self.plan.spec.by else None
        return Columns(block.size, self.new_vectors(block, checked), self._factors(block), None, group, kept)

    def new_vectors(self, block: Block, checked: bool = False) -> list[Numbers]:
        return [
            np.broadcast_to(0.0, block.size) if j == self.plan.response else self._vector(term, block, checked)
            for j, term in enumerate(self.plan.vectors, 1)
        ]

    def has_unseen_level(self, block: Block) -> Mask:
        unseen = np.zeros(block.size, bool)
        for node, levels in zip(self.factors, self.levels or (), strict=True):
            names = level_names(evaluate.categories(node, block, self.learnt))
            strange = [name for name in names.drop_nulls().unique() if find_level(name, levels) < 0]
            unseen |= names.is_in(strange).fill_null(False).to_numpy()
        return unseen

    def written_out(self, columns: Columns) -> Matrix:
        """The design matrix with its dummy columns: columns by rows."""
        return DesignMatrix.unshifted(columns, self.schema.coding).dense()

    def _vector(self, term: Term, block: Block, checked: bool) -> Numbers:
        values = evaluate.numbers(term[0], block, self.learnt)
        for node in term[1:]:
            with np.errstate(all="ignore"):
                values = np.multiply(values, evaluate.numbers(node, block, self.learnt), dtype=float)
        if checked and (len(term) > 1 or term[0].op != "name"):
            require_defined(values, reduce(lambda a, b: Node("*", None, (a, b)), term), block)
        return values

    def _precise(self, term: Term, block: Block) -> Numbers | Twofold:
        if len(term) == 1 and term[0].op != "^" and term[0].op not in "+-*":
            return evaluate.numbers(term[0], block, self.learnt)
        return reduce(mul, (evaluate.precise(node, block, self.learnt) for node in term))

    def _factors(self, block: Block) -> list[Codes]:
        if not self.plan.factors:
            return []
        found = [compact(encode(evaluate.categories(node, block, self.learnt))) for node in self.plan.factors]
        if self.levels is None:
            self.plan.require_few([len(factor.labels) for factor in found])
            return found
        return [recode(*each, block) for each in zip(found, self.levels, self.plan.factors, strict=True)]

    def group(self, block: Block) -> Codes:
        group = encode_keys(block.columns, self.plan.spec.by)
        return group if self.groups is None else group.against(self.groups)

    def _fitted_group(self, block: Block) -> Codes:
        if self.keys is None:
            return self.group(block)
        group = self.keys.take(block.span)
        return group if self.groups is None else group.against(self.groups)

    def known_group(self, block: Block) -> Codes:
        group = self.group(block)
        if group.codes.min(initial=0) < 0:
            row = int(group.codes.argmin())
            key = listing([quoted(as_series(block.columns[name])[row]) for name in self.plan.spec.by])
            raise DataError(f"No model was fitted for the group {key}, on {block.place(row)}.")
        return group

    def _require_room(self, columns: Columns, groups: int) -> None:
        width = len(columns.vectors) + 1 + sum(len(factor.labels) for factor in columns.factors)
        if groups * width**2 > GROUP_CELLS:
            raise ModelError(
                f"{groups:,} groups of {width - 1} terms are too many to hold. Fit them in parts with ",
                Option("where"),
                ".",
            )
