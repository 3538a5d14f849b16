"""Names for the shapes of arrays. With groups, each array has one more axis, the last."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]
Index: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Numbers: TypeAlias = NDArray[Any]
"""Of any numeric type, as the user stored them."""
PerGroup: TypeAlias = Any
"""A scalar for one fit; a vector, an element per group, for many."""

EPSILON = float(np.finfo(np.float64).eps)
