"""How likely it is that an ordinary row would agree so well with a sum, a mean or a standard deviation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from suora.core.arithmetic import ratio
from suora.core.types import Mask, Matrix, Vector

LARGEST_VALUE = 1e150
"""The square of a larger one could not be stored."""
NEAR = 0.01
"""A row this near to a sum may be one, of rows that were rounded or withheld."""


class Agreement(NamedTuple):
    chance: Vector
    """Of each row. Infinite if it does not agree."""
    is_close: Mask
    """Whether rounding explains all that is lacking."""


def units_of(sample: Matrix) -> Vector:
    """For each column, the largest step of which its values are whole multiples, to ten digits. Of zeros, it is 1."""
    sizes = np.where(np.abs(sample) < LARGEST_VALUE, np.abs(sample), 0)
    scale = 10.0 ** (10 - np.ceil(np.log10(np.maximum(sizes.max(axis=0), 1 / LARGEST_VALUE))))
    steps = np.gcd.reduce(np.rint(sizes * scale).astype(np.int64))
    return np.where(steps > 0, steps / scale, 1)


def _last_decimal(values: Matrix) -> Matrix:
    """The step of the last digit that each has, down to its twelfth."""
    first = np.minimum(np.floor(np.log10(np.where(values == 0, 1, np.abs(values)))), 0)
    steps = 10.0 ** (first - np.arange(12)[:, None, None])
    is_whole = np.abs(values - np.round(values / steps) * steps) <= 1e-13 * np.abs(values)
    is_whole[-1] = True
    return np.asarray(10.0 ** (first - is_whole.argmax(axis=0)))


def _ladder(column: Vector) -> tuple[float, float]:
    """The logs of the last value and of the ratio of a geometric series; NaN for any other column.

    It is judged by its largest values, since rounding blurs the small ones.
    """
    logs = np.log(np.unique(column[column > 0])[-5:])
    steps = np.diff(logs)
    is_even = len(steps) > 1 and steps.min() > 0.3 and np.ptp(steps) < 0.02 * steps.min()
    return (logs[-1], steps[-1]) if is_even else (np.nan, np.nan)


def _novelty(sample: Matrix) -> Vector:
    """How much of each column the ones before it do not explain. A column that follows from others proves nothing."""
    if len(sample) < 2:
        return np.zeros(sample.shape[1])
    centred = np.nan_to_num(sample - np.nansum(sample, axis=0) / np.maximum(np.isfinite(sample).sum(axis=0), 1))
    padded = np.pad(centred, ((0, max(sample.shape[1] - len(sample), 0)), (0, 0)))
    unexplained = np.abs(np.diagonal(np.linalg.qr(padded, mode="r")))
    return np.asarray(np.nan_to_num(ratio(unexplained, np.linalg.norm(centred, axis=0))))


@dataclass
class Scales:
    """What is known of the columns as a whole."""

    units: Vector
    novelty: Matrix
    """Of the columns in order, and in reverse."""
    sample: Matrix
    ladders: Matrix
    """The log of a value and of the ratio between steps, for each column that is a geometric series; else NaN."""

    @classmethod
    def of(cls, units: Sequence[float], sample: Matrix, odd: Sequence[int]) -> Scales:
        """`odd` are the positions of the candidates."""
        ordinary = sample[~np.isin(np.arange(len(sample)), odd)]
        ladders = np.array([_ladder(column) for column in sample[1:-1].T]).T
        return cls(np.array(units), np.array([_novelty(ordinary), _novelty(ordinary[:, ::-1])[::-1]]), sample, ladders)

    @np.errstate(all="ignore")
    def continues_series(self, values: Matrix) -> Mask:
        """In a dilution series, each step is near the sum of the smaller ones."""
        steps = (np.log(values) - self.ladders[0]) / self.ladders[1]
        return np.asarray((np.abs(steps - np.round(steps)) < 0.03).any(axis=1))

    @np.errstate(all="ignore")
    def agreement(self, statistic: str, values: Matrix, run: Matrix, is_labelled: bool) -> Agreement:
        """`run` is the tally of the rows that each would sum up."""
        count, total, squares = run
        step = np.minimum(_last_decimal(values), self.units)
        is_filled = np.isfinite(values) & (count > 0.5) & ((values != 0) | (squares > 0))
        if statistic == "total":
            gap, size = np.abs(values - total), np.sqrt(squares)
            # Even in a long tail, few rows are as large as the sum of many.
            spread = np.maximum(size, total**4 / size**3)
            is_exact = gap <= 1e-9 * np.abs(values)
            may_be_near = count > (1.5 if is_labelled else 2.5)
            agrees = is_exact | (may_be_near & (gap <= NEAR * np.abs(values)))
            is_close = gap <= _last_decimal(self.units[None]) * (0.5 + 0.6 * np.sqrt(count))
            width = np.maximum(2 * gap, self.units)
        else:
            spread = size = np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))
            others = [total / count] if statistic == "mean" else [spread, spread * np.sqrt(1 - 1 / count)]
            width = np.minimum(_last_decimal(values), _last_decimal(self.units[None]))
            agrees = is_close = (np.abs(values - others).min(axis=0) <= 0.5001 * width) & (spread > 0) & (count > 1.5)
            width = np.where(_is_multiple(values, self.units), self.units, step)
        agrees = agrees & is_filled
        each = self._given_earlier(width, spread, size, agrees)
        each = each if is_labelled else np.maximum(each, self._frequency(values))
        in_each_order = np.where(agrees, each, 1).prod(axis=2)
        of_agreeing = in_each_order[0] if is_labelled else in_each_order.max(axis=0)
        chance = of_agreeing * _doubt(agrees, is_filled, statistic, is_labelled)
        length = np.where(is_filled, count, 0).max(axis=1)
        # Rows are often alike, so being the sum of one proves nothing.
        chance = np.where(length < 1.5, np.maximum(chance, 0.1), chance)
        is_called_so = is_labelled and statistic == "total" and (is_exact | ~is_filled).all(axis=1)
        chance = np.where(self.continues_series(values) & np.logical_not(is_called_so), np.inf, chance)
        return Agreement(chance * np.where(length < 2.5, 10, 1), (is_close | ~agrees).all(axis=1))

    def _given_earlier(self, width: Matrix, spread: Matrix, size: Matrix, agrees: Mask) -> Matrix:
        """A column that follows from one which agrees will nearly agree too, however large the row. In both orders."""
        is_first = np.array([agrees.cumsum(axis=1), agrees[:, ::-1].cumsum(axis=1)[:, ::-1]]) == 1
        novelty = np.where(is_first, 1, self.novelty[:, None])
        return np.asarray(np.fmin(width / (novelty * size * (spread / size) ** novelty), 1))

    def _frequency(self, values: Matrix) -> Matrix:
        """A value that is common in its column, as a level of a design is, is no coincidence."""
        ordered = np.sort(self.sample, axis=0).T
        counts = [
            np.searchsorted(column, own, "right") - np.searchsorted(column, own)
            for column, own in zip(ordered, values.T, strict=True)
        ]
        return np.asarray(np.maximum(np.array(counts).T - 1, 0) / len(self.sample))


def _is_multiple(values: Matrix, units: Vector) -> Mask:
    return np.asarray(np.abs(values / units - np.round(values / units)) < 1e-6)


def _doubt(agrees: Mask, is_filled: Mask, statistic: str, is_labelled: bool) -> Vector:
    """What the columns that do not agree count against a row. A total may well have rates beside its sums."""
    agreeing, filled = agrees.sum(axis=1), is_filled.sum(axis=1)
    is_unanimous = (agreeing == filled) & (agreeing > 0)
    is_majority = (agreeing > 1) & (2 * agreeing >= filled)
    may_differ = is_majority & (is_labelled or statistic == "total")
    if is_labelled and statistic == "total":
        may_differ = agreeing > 0
    return np.asarray(np.where(is_unanimous, 1, np.where(may_differ, 50 * special.binom(filled, agreeing), np.inf)))
