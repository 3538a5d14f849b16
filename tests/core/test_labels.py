"""Codes for labels."""

import numpy as np
import polars as pl
import pytest

from suora.core.labels import encode


@pytest.mark.parametrize("distinct", [5, 3000, 10**6])
def test_many_texts_are_coded_in_their_order(distinct):
    values = pl.Series(np.random.default_rng(0).integers(distinct, size=300_000)).cast(pl.String).replace("3", None)
    codes, labels = encode(values)
    assert labels.equals(values.unique().sort(nulls_last=True)) and labels.gather(codes).equals(values)
