"""A matrix of correlations as colours."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from suora.core.types import Matrix
from suora.errors import DataError
from suora.render.plots.canvas import BLUE, INK, ORANGE, label, new_figure

MOST_DRAWN, MOST_WRITTEN = 60, 16
_SIGNS = LinearSegmentedColormap.from_list("signs", [ORANGE, "white", BLUE])


def correlation_matrix(names: Sequence[str], r: Matrix) -> Figure:
    """Below its diagonal."""
    if (count := len(names) - 1) >= MOST_DRAWN:
        raise DataError(f"A picture of correlations takes up to {MOST_DRAWN} columns.")
    below = np.where(np.tri(count, dtype=bool), r[1:, :-1], np.nan)
    side = 2 + min(0.55 * count, 9)
    figure = new_figure(side + 1.2, side)
    ax = figure.subplots()
    image = ax.imshow(below, _SIGNS, vmin=-1, vmax=1, aspect="auto")
    figure.colorbar(image, label="r", shrink=0.6).outline.set_visible(False)
    for i, j in np.argwhere(np.isfinite(below) & (count < MOST_WRITTEN)).tolist():
        colour = "white" if abs(below[i, j]) > 0.7 else INK
        ax.text(j, i, f"{below[i, j]:.2f}".replace("-", "−"), ha="center", va="center", color=colour, fontsize=8.5)
    shown = [label(name, 22) for name in names]
    ax.set_xticks(range(count), shown[:-1], parse_math=False, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(count), shown[1:], parse_math=False)
    ax.tick_params(length=0, labelsize=8.5)
    ax.spines[:].set_visible(False)
    return figure
