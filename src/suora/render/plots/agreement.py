"""Bland and Altman's plot of two methods of measurement: their difference against their mean."""

from statistics import NormalDist

from matplotlib.axes import Axes

from suora.diagnostics.points import Points
from suora.errors import ModelError
from suora.render.plots.canvas import BLUE, GREY, dress, legend, scatter
from suora.wording import figure, percent


def draw_agreement(ax: Axes, points: Points, level: float) -> None:
    if len(points.numbers) != 1 or points.groups or points.numbers[0].is_date:
        raise ModelError("A Bland-Altman plot compares two measurements of one thing, as in new ~ old.")
    x, y, sampled = points.numbers[0], points.response, points.survey.sampled
    difference = y.values - x.values
    mean, reach = difference[sampled].mean(), NormalDist().inv_cdf((1 + level) / 2) * difference[sampled].std(ddof=1)
    scatter(ax, (x.values + y.values) / 2, difference, sampled)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.axhline(mean, color=BLUE, linewidth=1.8, label=f"Mean difference, {figure(mean, 3)}")
    limits = f"{percent(level)} limits of agreement, {figure(mean - reach, 3)} to {figure(mean + reach, 3)}"
    ax.axhline(mean - reach, color=BLUE, linewidth=1.2, linestyle="--", label=limits)
    ax.axhline(mean + reach, color=BLUE, linewidth=1.2, linestyle="--")
    dress(ax, f"Mean of {x.name} and {y.name}", f"{y.name} − {x.name}")
    legend(ax, None)
