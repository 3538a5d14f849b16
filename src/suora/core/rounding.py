"""The step to which measurements were rounded."""

import numpy as np

from suora.core.types import Numbers

SAMPLED = 500


def rounding_step(values: Numbers) -> float:
    """The largest decimal step of which the ordinary values are all multiples; zero if they have over eight digits."""
    sizes = np.abs(values[:: len(values) // SAMPLED + 1].astype(float))
    sizes = sizes[sizes > 0]
    if not len(sizes) or not 1e-200 < (usual := np.median(sizes)) < 1e200:
        return 0.0
    scale = 10.0 ** (8 - np.ceil(np.log10(usual)))
    scaled = sizes[sizes < 100 * usual] * scale
    if np.abs(scaled - np.rint(scaled)).max() > 1e-5:
        return 0.0
    return float(np.gcd.reduce(np.rint(scaled).astype(np.int64)) / scale)
