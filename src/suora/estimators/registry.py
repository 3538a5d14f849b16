"""Every estimator, by the name that `method=` takes. To add one, import its module here."""

from suora.estimators import (  # noqa: F401
    deming,
    huber,
    least_squares,
    mm,
    passing_bablok,
    quantile,
    theil_sen,
    weighted_deming,
    york,
)
from suora.estimators.estimator import Estimator

_RECORDS = [imported.ESTIMATOR for imported in list(globals().values()) if hasattr(imported, "ESTIMATOR")]
ESTIMATORS: dict[str, Estimator] = {record.name: record for record in _RECORDS}
SETTINGS = {setting.name: setting for record in _RECORDS for setting in record.settings}


def takers(setting: str) -> list[str]:
    """The methods that have a setting."""
    return [name for name, own in ESTIMATORS.items() if any(one.name == setting for one in own.settings)]
