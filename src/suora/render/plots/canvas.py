"""What all plots share: colours, axes, and how rows are drawn."""

import io
import os
import textwrap
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, ScalarFormatter
from matplotlib.transforms import Bbox

from suora.core.types import Mask, Vector
from suora.diagnostics.points import Variable
from suora.diagnostics.smoother import lowess
from suora.errors import SuoraError
from suora.output import replacing
from suora.render.text import harmless
from suora.wording import brief

BLUE, ORANGE, GREY, INK = "#0072B2", "#D55E00", "#7A828A", "#2B3036"
PALETTE = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", INK, "#999933")
"""After Okabe and Ito, whose colours stay apart under colour blindness."""
MARKERS = "os^Dv<>P"
CROWD, THIN = 2000, 4
"""So many rows are drawn as density, except in its cells that hold fewer than so many."""
LETTER_WIDTH, LINE_HEIGHT = 0.025, 0.06
"""Of a label, as shares of the smallest axes."""
_DENSITY = LinearSegmentedColormap.from_list("density", ["#D5DCE2", "#4A5560"])


class Plot(Figure):
    """Shows itself in a notebook even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return to_bytes(self, "png", dpi=110)


def new_figure(width: float = 6.4, height: float = 4.4) -> Figure:
    return Plot((width, height), dpi=150, layout="constrained", facecolor="white")


def panels(
    count: int, columns: int = 3, size: tuple[float, float] = (3.5, 2.9), **shared: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = new_figure() if count == 1 else new_figure(size[0] * columns, size[1] * rows)
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def narrowed(figure: Figure) -> Figure:
    """For a phone: the key goes below the plot, and a long title is left out."""
    (ax,) = figure.axes
    if len(ax.get_title("left")) > 42:
        ax.set_title("", loc="left")
    if box := ax.get_legend():
        figure.set_figheight(figure.get_figheight() + 0.45)
        legend(ax, box.get_title().get_text() or None, is_below=True)
    return figure


def to_bytes(figure: Figure, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, **options)
    return buffer.getvalue()


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("png", "svg", "pdf"):
        raise SuoraError(f"A plot is saved as .png, .svg or .pdf, so {path} will not do.")
    with replacing(path) as file:
        file.write(to_bytes(figure, kind))


def label(text: str, width: int = 60) -> str:
    return textwrap.fill(harmless(text), width, max_lines=2, placeholder="…")


def legend_label(name: str) -> str:
    """With a space before it, since one that starts with an underscore would be left out of the legend."""
    return f" {label(name, 20)}"


def dress(ax: Axes, x: Variable | str, y: str, title: str = "") -> None:
    """Names go in as they are: a dollar sign starts no formula."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelcolor=INK, labelsize=8.5)
    ax.set_xlabel(label(x if isinstance(x, str) else x.name, 50), parse_math=False, color=INK, fontsize=9.5)
    ax.set_ylabel(label(y, 40), parse_math=False, color=INK, fontsize=9.5)
    ax.set_title(harmless(title), parse_math=False, loc="left", color=INK, fontsize=10)
    # Axes that a user brings may be logarithmic, or already hold dates or levels.
    for axis in (ax.xaxis, ax.yaxis):
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_useOffset(False)
            formatter.set_powerlimits((-4, 6))
    if isinstance(ax.xaxis.get_major_locator(), MaxNLocator):
        ax.locator_params(axis="x", nbins=5)
    if isinstance(x, Variable) and x.is_date:
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif isinstance(x, Variable) and x.levels:
        step, is_long = len(x.levels) // 25 + 1, sum(map(len, x.levels)) > 40
        names = [label(level, 16) for level in x.levels[::step]]
        ax.set_xticks(
            range(0, len(x.levels), step),
            names,
            parse_math=False,
            rotation=40 * is_long,
            ha="right" if is_long else "center",
        )
        ax.set_xlim(-0.6, len(x.levels) - 0.4)


def place(x: Variable, values: Vector | None = None) -> Vector:
    """Where values go on the axis. The rows of a level are spread a little, so that they can be told apart."""
    if x.levels and values is None:
        return x.values + np.random.default_rng(0).uniform(-0.16, 0.16, len(x.values))
    values = x.values if values is None else values
    return values + date2num(np.datetime64("1970-01-01")) if x.is_date else values  # type: ignore[no-untyped-call]


def scatter(ax: Axes, x: Vector, y: Vector, sampled: Mask | None = None, **style: Any) -> None:
    """A crowd is drawn as density, and the rows in its thin parts still one by one."""
    known = np.isfinite(x + y)
    x, y, sampled = x[known], y[known], known[known] if sampled is None else sampled[known]
    if len(x) > CROWD and np.ptp(x) and np.ptp(y):
        x, y = _draw_density(ax, x, y, sampled)
        style = {"s": 5, "alpha": 0.5, "rasterized": True} | style
    size, alpha = (26, 0.75) if len(x) < 60 else (16, 0.6) if len(x) < 400 else (8, 0.4)
    style = {"s": size, "alpha": alpha} | style
    ax.scatter(x, y, color="#4A5560", linewidths=0, zorder=2, **style)


def _draw_density(ax: Axes, x: Vector, y: Vector, sampled: Mask) -> tuple[Vector, Vector]:
    """Gives the rows that are still to be drawn."""
    edges = [_edges(x, ax.get_xscale()), _edges(y, ax.get_yscale())]
    counts, across, up = np.histogram2d(x[sampled], y[sampled], edges)
    if counts.max() <= THIN:
        return x, y
    dense = np.ma.masked_less(counts.T, THIN)
    mesh = ax.pcolormesh(across, up, dense, cmap=_DENSITY, norm="log", rasterized=True, zorder=0.5)
    # A mesh would take away the margins of the axes.
    mesh.sticky_edges.x.clear()
    mesh.sticky_edges.y.clear()
    is_thin = counts[np.digitize(x, across[1:-1]), np.digitize(y, up[1:-1])] < THIN
    return x[is_thin], y[is_thin]


def _edges(values: Vector, scale: str) -> Vector:
    low, high = float(values.min()), float(values.max())
    return np.geomspace(low, high, 61) if scale == "log" and low > 0 else np.linspace(low, high, 61)


def make_logarithmic(ax: Axes, x: Vector, y: Vector) -> None:
    """With plain numbers at the ticks."""
    ax.set(xscale="log", yscale="log")
    for axis, values in ((ax.xaxis, x), (ax.yaxis, y)):
        decades = np.log10(values.max() / values.min())
        axis.set_major_locator(LogLocator(subs=(1,) if decades > 2.5 else (1, 2, 5) if decades > 1 else range(1, 10)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: brief(value)))
        axis.set_minor_formatter(NullFormatter())


def smooth(ax: Axes, x: Vector, y: Vector, sampled: Mask) -> None:
    draw_smoother(ax, *lowess(x[sampled], y[sampled]))


def draw_smoother(ax: Axes, grid: Vector, values: Vector) -> None:
    if len(grid):
        ax.plot(grid, values, color=ORANGE, linewidth=1.3, linestyle=(0, (4, 2)), label="LOWESS", zorder=3)


def name_rows(ax: Axes, x: Vector, y: Vector, labels: Mapping[int, str]) -> None:
    """Each name goes to the first free side of its point, and a name with no room is left out."""
    ax.autoscale_view()
    to_axes, taken = ax.transData + ax.transAxes.inverted(), list[Bbox]()
    for row, name in labels.items():
        text, (across, up) = label(name, 18), to_axes.transform((x[row], y[row]))
        width, height = LETTER_WIDTH * min(len(text), 18), LINE_HEIGHT * len(text.splitlines())
        for right, above in product((1, -1), repeat=2):
            box = Bbox(np.sort([[across, up], [across + right * width, up + above * height]], axis=0))
            if box.x1 < 1.05 and box.x0 > -0.02 and not box.count_overlaps(taken):
                taken.append(box)
                sides: Any = {"ha": "left" if right > 0 else "right", "va": "bottom" if above > 0 else "top"}
                offset: Any = {"xytext": (3 * right, above), "textcoords": "offset points"}
                ax.annotate(text, (x[row], y[row]), parse_math=False, fontsize=7.5, color=INK, **sides, **offset)
                break


def legend(ax: Axes, title: str | None = None, is_below: bool = False) -> None:
    handles, labels = ax.get_legend_handles_labels()
    below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.22), "ncols": 2}
    place = below if is_below else {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if handles:
        title = title and label(title, 20)
        box = ax.legend(handles, labels, title=title, frameon=False, fontsize=8, title_fontsize=8.5, **place)
        for text in (*box.get_texts(), box.get_title()):
            text.set_parse_math(False)
