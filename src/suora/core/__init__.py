"""Arrays in, arrays out: moments, exact products, solving, distributions."""
