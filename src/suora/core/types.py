"""Names for the shapes of arrays. With groups, each array has one more axis, the last."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Vector = NDArray[np.float64]
type Matrix = NDArray[np.float64]
type Index = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Numbers = NDArray[Any]
"""Of any numeric type, as the user stored them."""
type PerGroup = Any
"""A scalar for one fit; a vector, an element per group, for many."""

EPSILON = float(np.finfo(np.float64).eps)
