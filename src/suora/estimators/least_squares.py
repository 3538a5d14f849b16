"""Least squares, from the moments of the rows."""

from collections.abc import Mapping

import numpy as np

from suora.core.moments import Moments
from suora.data.block import Block
from suora.data.column import as_series
from suora.data.source import Source
from suora.errors import ModelError
from suora.estimators.estimator import Estimator
from suora.estimators.learning import freeze, learn_constants
from suora.estimators.summarising import fast_pass
from suora.estimators.tiers import solve_in_tiers
from suora.formula.design import Design
from suora.messages import Message
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.wording import counted, listing, quoted

ESTIMATOR = Estimator("ols", "moments")


def least_squares(design: Design, source: Source) -> Model:
    if design.plan.learnt:
        learn_constants(design, source)
    if design.plan.spec.by and source.whole and not _are_own_codes(design, source.whole):
        design.keys = design.group(source.whole)
    moments = fast_pass(design, source)
    notes = dropped(int(np.sum(moments.missing)), moments.lacking) if moments.lacking else ()
    if moments.labels and design.levels is None:
        moments = freeze(design, moments, bool(source.paths))
    if design.groups is None:
        _require_rows(moments, len(design.schema.names))
    return Model(Estimate.of(design, solve_in_tiers(design, source, moments)), source, moments.missing, notes)


def dropped(missing: int, lacking: Mapping[str, int]) -> tuple[Message, ...]:
    counts = {name: count for name, count in lacking.items() if count}
    if not counts:
        return ()
    said = f"Dropped {counted(missing, 'row')} with a missing value"
    if len(counts) == 1:
        return (Message(f"{said} in {quoted(next(iter(counts)))}."),)
    each = [f"{count:,} in {quoted(name)}" for name, count in counts.items()]
    return (Message(f"{said}: {listing(each)}."),)


def _are_own_codes(design: Design, block: Block) -> bool:
    """Small whole numbers need no hashing, so the threads may as well code them block by block."""
    keys = as_series(block.columns[design.plan.spec.by[0]][:1000])
    return (
        len(design.plan.spec.by) == 1
        and keys.dtype.is_integer()
        and bool(np.all(np.abs(keys.to_numpy()) < block.size // 4))
    )


def _require_rows(moments: Moments, width: int) -> None:
    if moments.n < max(width, 1):
        dropped = f", after {counted(moments.missing, 'row')} with missing values" if moments.missing else ""
        raise ModelError(
            f"The model has {counted(width, 'term')} but only {counted(moments.n, 'row')} to fit{dropped}."
        )
