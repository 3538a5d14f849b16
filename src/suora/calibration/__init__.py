"""When x is the unknown: the curve, its inversion, control and limits."""
