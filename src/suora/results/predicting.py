"""Predictions as the kind of table that suits the new rows."""

from typing import Any

from suora.data.inputs import library_of, wants_pandas
from suora.data.tables import Cells, Table, beside, stack, to_table
from suora.inference.new_rows import NewRows, open_new
from suora.model.model import Model


def predict(model: Model, new: Any, level: float, scale: str, weights: Any, pandas: bool, **how: Any) -> Table:
    """`pandas` is whether the fitted data were, which decides for rows that are of no library."""
    data, library = open_new(model, new), library_of(new)
    is_dask_frame = library.startswith("dask") and hasattr(data, "opener")
    is_frame = is_dask_frame or (library in ("polars", "pandas") and type(new).__name__ == "DataFrame")
    rows = NewRows(model, data, level, scale, weights, carry=not is_frame, **how)
    if is_dask_frame:
        return _lazily(rows, data)
    source = data.select(rows.wanted)
    pandas = wants_pandas(new, pandas)
    if not is_frame:
        return to_table(stack(list(rows.tables(source)), chunked=not pandas), pandas, source.index)
    results = stack([cells for _, cells in rows.results(source)], chunked=not pandas)
    return to_table(beside(_columns_of(new), results), pandas, source.index)


def _columns_of(frame: Any) -> Cells:
    """Of names that come twice, pandas would give two columns for each."""
    if not hasattr(frame, "iloc"):
        return dict(frame.to_dict())
    return {name: frame.iloc[:, j] for j, name in enumerate(frame.columns)}


def _lazily(rows: NewRows, data: Any) -> Table:
    opener = data.opener(rows.wanted)

    def predicted(partition: Any) -> Table:
        cells: Cells = stack([rows.predict(block) for block in opener(partition).pieces()])
        return to_table(beside({name: partition[name] for name in partition.columns}, cells), True, partition.index)

    rows.warn(0, 0, 0)
    return data.frame.map_partitions(predicted, meta=predicted(data.frame._meta))
