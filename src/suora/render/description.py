"""The columns of a table as a person reads them."""

from collections.abc import Sequence

from suora.data.tables import Cells
from suora.render.elements import Element, notes
from suora.render.grids import grid_of


def description(cells: Cells, about: Sequence[str]) -> list[Element]:
    """Numbers, dates and text each have their own things to show."""
    shown = {
        ("number",): ("mean", "sd", "min", "q1", "median", "q3", "max"),
        ("date",): ("min", "median", "max"),
        ("text", "flag", "other"): ("type", "levels"),
    }
    parts: list[Element] = []
    for kinds, columns in shown.items():
        if rows := [k for k, kind in enumerate(cells["type"]) if kind in kinds]:
            table = {name: [cells[name][k] for k in rows] for name in ("variable", "n", "missing", *columns)}
            parts.append(grid_of(table, dates=columns if kinds == ("date",) else ()))
    remarks = zip(cells["variable"], cells["read_as"], strict=True)
    return parts + notes([*about, *(f"{name}: {remark.rstrip('.')}." for name, remark in remarks if remark)])
