"""The fitted response along one variable, with a line and a band for each value of another."""

from typing import Any

from matplotlib.axes import Axes

from suora.diagnostics.points import Variable
from suora.inference.profiles import Profile
from suora.model.model import Model
from suora.render.plots.canvas import MARKERS, PALETTE, dress, legend, legend_label, place
from suora.wording import percent

DODGE = 0.3
"""The width over which the marks of one level are spread."""
DASHES = ("-", "--", "-.", ":") * 2


def draw_effect(ax: Axes, profile: Profile, model: Model, scale: str, level: float) -> None:
    design, count = model.design, len(profile.traces)
    x = Variable(profile.of, profile.x, design.kinds.get(profile.of) == "date" and not profile.levels, profile.levels)
    for k, (name, trace) in enumerate(profile.traces.items()):
        style: Any = {"color": PALETTE[k], "label": legend_label(name) if profile.by else None}
        ends = trace["conf_low"], trace["conf_high"]
        if profile.levels:
            at = profile.x + DODGE * (k - (count - 1) / 2) / count
            ax.vlines(at, *ends, color=PALETTE[k], linewidth=1.6)
            dashes = DASHES[k] if profile.by else ""
            ax.plot(at, trace["estimate"], marker=MARKERS[k], linestyle=dashes, linewidth=1, **style)
        else:
            ax.fill_between(place(x), *ends, color=PALETTE[k], alpha=0.18, linewidth=0)
            ax.plot(place(x), trace["estimate"], linestyle=DASHES[k], linewidth=1.8, **style)
    is_undone = scale == "original" and model.can_undo
    response = design.response.column if is_undone else design.response.node.label
    dress(
        ax,
        x,
        f"{response}, from its mean" if model.estimate.absorption else f"Fitted {response}",
        f"With {percent(level)} confidence {'intervals' if profile.levels else 'bands'}",
    )
    legend(ax, profile.by)
