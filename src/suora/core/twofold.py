"""Numbers held as the sum of two doubles, good to about 32 digits (Dekker 1971)."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from suora.core.types import Numbers, Vector

to_decimal: Any = np.frompyfunc(Decimal, 1, 1)


@dataclass(slots=True)
class Twofold:
    high: Vector
    low: Vector

    @classmethod
    def of(cls, values: Numbers | Twofold) -> Twofold:
        if isinstance(values, Twofold):
            return values
        if values.dtype.kind in "iu" and values.dtype.itemsize == 8:
            tail = values & 2047
            return two_sum((values - tail).astype(float), tail.astype(float))
        return cls(values.astype(float, copy=False), np.zeros(values.shape))

    def __add__(self, other: Twofold) -> Twofold:
        total = two_sum(self.high, other.high)
        return two_sum(total.high, total.low + (self.low + other.low))

    def __neg__(self) -> Twofold:
        return Twofold(-self.high, -self.low)

    def __sub__(self, other: Twofold) -> Twofold:
        return self + -other

    def __mul__(self, other: Twofold) -> Twofold:
        product = two_product(self.high, other.high)
        low = product.low + (self.high * other.low + self.low * other.high)
        high = product.high + low
        return Twofold(high, low - (high - product.high))

    def __pow__(self, power: int) -> Twofold:
        if power == 1:
            return self
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def __getitem__(self, index: Any) -> Twofold:
        return Twofold(self.high[index], self.low[index])

    def scaled(self, power_of_two: Vector) -> Twofold:
        return Twofold(self.high * power_of_two, self.low * power_of_two)

    def decimals(self) -> NDArray[np.object_]:
        exact, filled = np.full(self.high.shape, Decimal(0)), self.high != 0
        exact[filled] = to_decimal(self.high[filled]) + to_decimal(self.low[filled])
        return exact


def two_sum(a: Vector, b: Vector) -> Twofold:
    """a + b, and what rounding took from it (Knuth)."""
    total = a + b
    part = total - a
    return Twofold(total, (a - (total - part)) + (b - part))


def two_product(a: Vector, b: Vector) -> Twofold:
    """a * b, and what rounding took from it."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return Twofold(product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low)


def _halves(a: Vector) -> tuple[Vector, Vector]:
    scaled = a * (2.0**27 + 1)
    high = scaled - (scaled - a)
    return high, a - high
