"""The sizes past which input is refused, before memory is spent on it."""

FORMULA_LENGTH = 50_000
NESTING = 40
EXPRESSION_DEPTH = 150
DEGREE = 20
TERMS = 2_000
GROUP_CELLS = 25_000_000
"""Groups times the square of one more than the number of terms."""
COLUMNS = 20_000
LINE_BYTES = 1 << 20
UNPACKED_BYTES = 1 << 30
"""Of a workbook or another zip archive."""
WORKBOOK_CELLS = 20_000_000
VALUES_IN_MEMORY = 100_000_000
"""Rows times terms that an estimator may gather from a stream."""
