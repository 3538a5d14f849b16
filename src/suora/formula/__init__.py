"""Text, then a syntax tree, then a design that turns blocks into numbers."""
