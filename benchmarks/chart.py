"""Draws the ratios that stand in the benchmark page's tables."""

import re

from matplotlib.figure import Figure

AHEAD, BEHIND = "#0072b2", "#d55e00"
TICKS = (0.1, 0.3, 1, 3, 10, 30, 100)


def ratios(page, table):
    """The work, its shape and the lowest ratio of each row."""
    lines = re.search(rf"<!-- measured: {table} -->\n\n(.*?)\n\n<!-- end", page, re.DOTALL)[1].splitlines()[2:]
    rows = [line.removeprefix("| ").split(" | ") for line in lines]
    return [(row[0], row[1], min(map(float, re.findall(r"([\d.]+)×", row[4])))) for row in rows]


def draw(page, path):
    targets, others = ratios(page, "targets"), ratios(page, "widely")
    figure = Figure((9, 0.2 * len(targets) + 2.4), layout="constrained")
    upper, lower = figure.subplots(2, sharex=True, height_ratios=(len(targets), 5))
    labels = [re.sub(r"[`\\]", "", f"{work}, {shape}") for work, shape, _ in targets]
    values = [ratio for *_, ratio in targets]
    bars = upper.barh(labels, [ratio - 1 for ratio in values], left=1, color=colours(values))
    upper.bar_label(bars, [f"{ratio:g}×" for ratio in values], padding=3, fontsize=8)
    sizes = ["30 rows", "10⁴ rows", "more rows"]
    places = [0 if shape.startswith("30 ") else 1 if shape.startswith("10⁴") else 2 for _, shape, _ in others]
    values = [ratio for *_, ratio in others]
    lower.scatter(values, places, c=colours(values), alpha=0.6)
    lower.set(yticks=range(3), yticklabels=[f"other inputs and calls, {size}" for size in sizes], xscale="log")
    lower.set(xticks=TICKS, xticklabels=[f"{tick:g}×" for tick in TICKS], xlabel="the fastest peer's time over suora's")
    for axes, count in ((upper, len(targets)), (lower, len(sizes))):
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set_ylim(count - 0.4, -0.6)
        axes.margins(x=0.13)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def colours(values):
    return [AHEAD if value >= 1 else BEHIND for value in values]
