"""Linear regression: estimates, tests, intervals, predictions and verdicts on the assumptions, in one call."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from suora.errors import DataError, FormulaError, ModelError, SuoraError, SuoraWarning
from suora.messages import Message

if TYPE_CHECKING:
    from suora.api import correlate, describe, fit, from_summary, load, plot_correlations, read, shelf_life
    from suora.diagnostics.check import Check
    from suora.render.document import Document
    from suora.results.checks import Checks
    from suora.results.comparing import compare, table
    from suora.results.fit import Fit
    from suora.results.groups import Fits

__version__ = "0.2.0"
__all__ = [
    "Check",
    "Checks",
    "DataError",
    "Document",
    "Fit",
    "Fits",
    "FormulaError",
    "Message",
    "ModelError",
    "SuoraError",
    "SuoraWarning",
    "compare",
    "correlate",
    "describe",
    "fit",
    "from_summary",
    "load",
    "plot_correlations",
    "read",
    "shelf_life",
    "table",
]

_HOMES = {
    "Check": "diagnostics.check",
    "Checks": "results.checks",
    "Document": "render.document",
    "Fit": "results.fit",
    "Fits": "results.groups",
    "compare": "results.comparing",
    "table": "results.comparing",
}


def _import_on_first_use(name: str) -> Any:
    if name == "sklearn":
        return import_module("suora.sklearn")
    if name not in __all__:
        raise AttributeError(f"module 'suora' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"suora.{_HOMES.get(name, 'api')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _import_on_first_use
