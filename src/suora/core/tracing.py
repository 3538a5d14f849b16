"""Records NumPy's arithmetic as a list of plain steps, which a web page can repeat on other numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


class Tape:
    """A step is an operation, the places of the steps that it takes, and any constant."""

    def __init__(self) -> None:
        self.steps: list[tuple[str, list[int], Any]] = []

    def record(self, operation: str, operands: Iterable[Any] = (), constant: Any = None) -> Traced:
        places = [self.place_of(operand) for operand in operands]
        self.steps.append((operation, places, np.asarray(constant).tolist()))
        return Traced(self, len(self.steps) - 1)

    def place_of(self, value: Any) -> int:
        """NaN and infinity go as text, since JSON has neither."""
        if isinstance(value, Traced):
            return value.place
        number = float(value)
        constant = number if np.isfinite(number) else str(number).replace("inf", "Infinity")
        return self.record("number", (), constant).place


class Traced(NDArrayOperatorsMixin):
    def __init__(self, tape: Tape, place: int) -> None:
        self.tape, self.place = tape, place

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        if ufunc.__name__ == "boxcox":
            x, power = operands
            return np.expm1(power * np.log(x)) / power if power else np.log(x)
        if ufunc.__name__ == "inv_boxcox":
            u, power = operands
            return np.exp(np.log1p(power * u) / power if power else u)
        return self.tape.record(ufunc.__name__, operands)

    def choose(self, if_true: Any, if_false: Any) -> Traced:
        return self.tape.record("where", (self, if_true, if_false))

    def look_up(self, values: Any) -> Traced:
        """It is a place among the values; between two, they are interpolated."""
        return self.tape.record("look_up", (self,), values)
