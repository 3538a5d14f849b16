"""Values that a user typed, read as a file's cells would be."""

from collections.abc import Mapping, Sequence

import polars as pl

from suora.data.block import Origin
from suora.data.frames import LazyFeed
from suora.data.options import ReadOptions
from suora.data.settling import context_of
from suora.data.source import Data
from suora.data.stream import StreamData


def typed_data(columns: Mapping[str, Sequence[str]], origin: str, options: ReadOptions) -> Data:
    feed = LazyFeed(pl.LazyFrame(dict(columns)), Origin(origin, "value"))
    feed.size, feed.context = 0, context_of(options)
    return StreamData([feed])
