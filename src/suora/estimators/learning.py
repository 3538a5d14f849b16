"""What a design learns from the rows used, once: centres, scales, levels and groups."""

from functools import partial

import numpy as np
lazy import polars as pl

from suora.core.descriptive import Spread
from suora.core.moments import Moments
from suora.core.types import Matrix, Vector
from suora.data.block import Block
from suora.data.column import level_names
from suora.data.source import Source
from suora.errors import DataError, FormulaError, ModelError
from suora.formula import evaluate
from suora.formula.design import Design
from suora.formula.functions import Operand, function_of
from suora.formula.levels import key_columns, level_order
from suora.formula.selection import require_defined
from suora.formula.syntax import Node
from suora.limits import VALUES_IN_MEMORY
from suora.messages import Option
from suora.wording import quoted


def learn_constants(design: Design, source: Source) -> None:
    """A pass for each depth at which functions that learn are nested."""
    for option, keyword in (("weights", design.weights), ("where", design.plan.spec.where)):
        for node in keyword.walk() if keyword else ():
            if function_of(node).learn:
                raise FormulaError(
                    f"{node.value}() is learnt from the rows used, so ", Option(option), " cannot use it."
                )
    while pending := [node for node in design.plan.learnt if node.code not in design.learnt]:
        ready = [node for node in pending if not any(inner in pending for inner in node.args[0].walk())]
        spread = source.reduce(partial(_spread, design, ready))
        if not spread.n:
            raise ModelError("No rows are left to fit.")
        for k, node in enumerate(ready):
            learn = function_of(node).learn
            assert learn
            operand = Operand(spread.variable(k), partial(_gathered, design, source, node, spread.n))
            design.learnt[node.code] = learn(node, operand)


def _operands(design: Design, nodes: list[Node], block: Block) -> Matrix:
    used = design.used(block)[0].block
    values = np.array([evaluate.numbers(node.args[0], used, design.learnt) for node in nodes], float)
    for node, own in zip(nodes, values, strict=True):
        require_defined(own, node.args[0], used)
    return values


def _spread(design: Design, nodes: list[Node], block: Block) -> Spread:
    return Spread.of(_operands(design, nodes, block))


def _gathered(design: Design, source: Source, node: Node, n: int) -> Vector:
    if n > VALUES_IN_MEMORY:
        raise ModelError(f"{node.label} would need all {n:,} values in memory to place its knots. Give them as knots=.")
    return np.concatenate(source.reduce(lambda block: list(_operands(design, [node], block))))


def freeze(design: Design, moments: Moments, from_file: bool) -> Moments:
    """Fix the levels and groups that occur, and put the moments in their order."""
    if not np.any(moments.n):
        raise ModelError("No rows are left to fit.")

    levels = []
    for k, factor in enumerate(design.plan.factors):
        present = moments.present(k)
        names = level_names(moments.labels[k]).to_list()
        present = present[level_order([names[level] for level in present], moments.labels[k], factor)]
        moments = moments.narrowed(k, present)
        levels.append(tuple(names[level] for level in present))
        if factor.op == "name" and moments.labels[k].dtype == pl.String:
            _require_one_case(factor, levels[-1])
    design.levels = tuple(levels)
    if design.plan.spec.by:
        last = len(moments.labels) - 1
        moments = moments.narrowed(last, moments.present(last))
        if from_file:
            keys = key_columns(moments.labels[last], design.plan.spec.by, typed=True)
            order = keys.to_struct().arg_sort(nulls_last=True)
            moments = moments.narrowed(last, order.to_numpy().astype(np.intp))
        design.groups = moments.labels[-1]
    return moments


def _require_one_case(factor: Node, levels: tuple[str, ...]) -> None:
    seen: dict[str, str] = {}
    for level in levels:
        if (other := seen.setdefault(level.lower(), level)) != level:
            raise DataError(
                f"{quoted(factor.label)} has the levels {quoted(other)} and {quoted(level)}, which differ only in "
                f"case. Write lower({factor.code}) to join them, or C({factor.code}) to keep them apart."
            )
