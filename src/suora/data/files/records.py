"""JSON and JSON Lines."""

import glob
import json
import re

import polars as pl

from suora.data.column import to_column
from suora.data.files.file import File


def read_json(file: File) -> pl.LazyFrame:
    """Lines of records, a list of records, or an object of columns."""
    if file.suffix in (".jsonl", ".ndjson") or re.match(rb"[^\[\n]*\{[^\n]*\}\s*\n\s*\{", file.start):
        path = glob.escape(str(file.path))
        # As text, the values are settled like those of any file, and no pass is needed to find their types.
        names = pl.scan_ndjson(path, infer_schema_length=10_000).collect_schema()
        return pl.scan_ndjson(path, schema=dict.fromkeys(names, pl.String))
    with file.open() as content:
        table = json.load(content)
    if isinstance(table, dict) and {"columns", "data"} <= table.keys():
        table = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
    elif isinstance(table, dict):
        lists = [value for value in table.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        table = lists[0] if len(lists) == 1 else list(table.values()) if all(map(str.isdecimal, table)) else table
    if isinstance(table, list):
        table = {name: [record.get(name) for record in table] for name in dict.fromkeys(k for r in table for k in r)}
    columns = {name: list(values.values()) if isinstance(values, dict) else values for name, values in table.items()}
    return pl.LazyFrame({name: to_column(values, name) for name, values in columns.items()})
