"""Which rows of a block are used, and with what weight."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from suora.core.types import Index, Mask, Numbers, Vector
from suora.data.block import Block
from suora.data.column import as_numbers, as_series, is_missing
from suora.errors import DataError
from suora.formula import evaluate
from suora.formula.functions import Learnt
from suora.formula.spec import Spec
from suora.formula.syntax import Node
from suora.messages import Option
from suora.wording import listing, quoted

GIVEN = Node("name", "(weights)")
NO_ROWS = np.empty(0, np.intp)


class Selection(NamedTuple):
    """What the caller gave row by row."""

    exclude: Index | None = None
    exclude_lines: Index | None = None
    weights: Vector | None = None
    key: tuple[tuple[str, Any], ...] = ()
    """The values that pick out one group."""
    alone: Mask | None = None
    """For each position, whether the row was alone in a level of an absorbed effect."""

    def chosen(self, block: Block, spec: Spec, learnt: Learnt) -> Mask | None:
        masks = []
        if spec.where:
            masks.append(np.abs(evaluate.numbers(spec.where, block, learnt)) > 0)
        if self.exclude is not None:
            masks.append(~np.isin(block.positions, self.exclude))
        if self.exclude_lines is not None:
            masks.append(~np.isin(block.line_numbers, self.exclude_lines))
        if self.alone is not None:
            masks.append(~self.alone[block.span])
        for name, value in self.key:
            masks.append(as_series(block.columns[name]).eq_missing(value).to_numpy())
        return np.logical_and.reduce(masks) if masks else None

    def attached(self, block: Block) -> Block:
        """With the weights as one more column."""
        if self.weights is None:
            return block
        if block.size and block.positions[-1] >= len(self.weights):
            raise DataError(f"There are {len(self.weights):,} weights, but the data have more rows than that.")
        return replace(block, columns=block.columns | {GIVEN.value: self.weights[block.span]})


def weights_from(node: Node, block: Block, learnt: Learnt) -> Vector:
    weights = evaluate.numbers(node, block, learnt).astype(float, copy=False)
    require_defined(weights, node, block, "For a standard at 0, use weights such as 1/(x + 0.1)^2")
    return require_weights(weights, quoted(node.label), block)


def require_weights(weights: Vector, name: str, block: Block) -> Vector:
    if not (weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf):
        row = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise DataError(
            f"A weight must be finite and not negative, but {name} is {weights[row]:g} on {block.place(row)}."
        )
    return weights


class Complete(NamedTuple):
    """The chosen rows that have every value."""

    block: Block
    kept: Index | None
    """Where they were, if they are not all."""
    missing: Index = NO_ROWS
    """Where those were that lacked a value."""
    lacking: Mapping[str, int] = frozendict()
    """How many lacked one in each column."""


def complete(block: Block, names: Sequence[str], chosen: Mask | None = None) -> Complete:
    keep, lacking = chosen, {}
    for name in names:
        missing = is_missing(block.columns[name])
        if missing is not None:
            keep = ~missing if keep is None else keep & ~missing
            lacking[name] = int(np.count_nonzero(missing if chosen is None else missing & chosen))
    kept = None if keep is None or keep.all() else np.flatnonzero(keep)
    used = block if kept is None else block.take(kept)
    for name in lacking:
        _require_finite(used, name)
    if keep is None or not lacking:
        return Complete(used, kept)
    return Complete(used, kept, np.flatnonzero(~keep if chosen is None else chosen & ~keep), lacking)


def _require_finite(block: Block, name: str) -> None:
    column = block.columns[name]
    if (column.dtype.kind == "f") if isinstance(column, np.ndarray) else column.dtype.is_float():
        infinite = np.isinf(as_numbers(column))
        if infinite.any():
            place = block.place(int(infinite.argmax()))
            raise DataError(f"Column {quoted(name)} is infinite on {place}. Correct the value, or leave that row out.")


def require_defined(
    values: Numbers, node: Node, block: Block, advice: str = "Correct it, use another transform"
) -> None:
    defined = np.isfinite(values)
    if not defined.all():
        row = int(defined.argmin())
        inputs = [f"{quoted(name)} is {as_series(block.columns[name])[row]}" for name in node.variables]
        raise DataError(
            f"{node.label} is undefined on {block.place(row)}{', where ' * bool(inputs)}{listing(inputs)}. "
            f"{advice}, or leave such rows out with ",
            Option("where"),
            ".",
        )
