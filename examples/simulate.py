"""Writes the example files beside it. All of them are simulated: none describes anything real."""

import sys
from pathlib import Path

from suora.app.examples import SIMULATIONS, as_csv

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
for name in SIMULATIONS:
    (folder / f"{name}.csv").write_bytes(as_csv(name))
