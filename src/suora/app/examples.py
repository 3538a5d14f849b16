"""Example tables. All of them are simulated: none describes anything real."""

import numpy as np
import polars as pl
from numpy.random import Generator

from suora.core.types import Vector
from suora.data.tables import Cells


def health(random: Generator) -> Cells:
    """Body mass index against thousands of steps a day: a sound straight line."""
    steps = random.normal(8.6, 2.3, 100)
    return {"steps": steps.round(2), "bmi": (29.5 - 0.65 * steps + random.normal(0, 3.4, 100)).round(1)}


def cars(random: Generator) -> Cells:
    """Fuel economy against speed: a curve."""
    mph = random.uniform(6, 60, 60)
    return {"mph": mph.round(1), "mpg": (-7.8 + 7.9 * np.log(mph) + random.normal(0, 0.9, 60)).round(1)}


def houses(random: Generator) -> Cells:
    """Prices in thousands, which multiply, with an effect shared within each street."""
    street = random.integers(0, 30, 240)
    area = np.exp(random.normal(4.3, 0.35, 240))
    level = np.array([0.5, 0, 0.2])[street % 3] + random.normal(0, 0.06, 30)[street]
    return {
        "district": np.array(["centre", "east", "north"])[street % 3],
        "street": [f"S{k + 1:02}" for k in street],
        "area": area.round(),
        "rooms": np.maximum(np.round(area / 25 + random.normal(0, 0.7, 240)), 1).astype(int),
        "price": np.exp(1.5 + 0.9 * np.log(area) + level + random.normal(0, 0.14, 240)).round(),
    }


def _signal(conc: Vector, random: Generator) -> Vector:
    return (0.002 + 0.02 * conc * (1 + random.normal(0, 0.02, len(conc)))).round(4)


def standards(random: Generator) -> Cells:
    """A calibration in triplicate, whose scatter grows with the concentration."""
    conc = np.repeat([0.5, 1, 2, 5, 10, 20, 35, 50], 3)
    return {"conc": conc, "signal": _signal(conc, random)}


def samples(random: Generator) -> Cells:
    """Unknowns in duplicate. One was diluted, one is above the range, and one is nearly blank."""
    return {
        "sample": np.repeat(["well", "river", "outflow", "sludge", "tap"], 2),
        "dilution": np.repeat([1, 1, 10, 1, 1], 2),
        "signal": _signal(np.repeat([3.2, 14, 31, 62, 0.06], 2), random),
    }


def stability(random: Generator) -> Cells:
    """The potency of a product, in percent, over months of storage."""
    month = np.repeat([0, 3, 6, 9, 12, 18, 24], 2)
    return {"month": month, "assay": (100.4 - 0.22 * month + random.normal(0, 0.45, 14)).round(1)}


def stores(random: Generator) -> Cells:
    """Monthly sales of 60 stores. Those that were treated opened on Sundays from month 7, which adds 8%."""
    store, month = np.divmod(np.arange(60 * 12), 12)
    treated, after = store % 5 < 2, month >= 6
    drift = random.normal(0, 0.025, (60, 12)).cumsum(axis=1).ravel()
    level = random.normal(5, 0.4, 60)[store] + 0.3 * treated + random.normal(0, 0.08, 12)[month] + drift
    sales = np.exp(level + np.log(1.08) * treated * after + random.normal(0, 0.03, len(store)))
    return {"store": store + 1, "month": month + 1, "treated": 1 * treated, "after": 1 * after, "sales": sales.round(1)}


def wages(random: Generator) -> Cells:
    """A year of school adds 6% to the wage. Unseen ability raises both, and the distance to a college only school."""
    ability, distance, experience = random.normal(size=500), random.uniform(0, 60, 500), random.integers(0, 30, 500)
    school = np.round(14 - 0.06 * distance + 1.2 * ability + random.normal(0, 1, 500)).astype(int)
    wage = np.exp(1.8 + 0.06 * school + 0.012 * experience + 0.2 * ability + random.normal(0, 0.15, 500))
    return {"distance": distance.round(), "experience": experience, "school": school, "wage": wage.round(2)}


SIMULATIONS = {one.__name__: one for one in (health, cars, houses, standards, samples, stability, stores, wages)}
OFFERED = {
    "health": ("Steps and body mass", "bmi ~ steps"),
    "cars": ("Speed and fuel economy", "mpg ~ mph"),
    "houses": ("House prices", "price ~ area + district"),
    "standards": ("A calibration", "signal ~ conc"),
}
"""On the page, with a title and a first model."""


def as_csv(name: str) -> bytes:
    seed = list(SIMULATIONS).index(name) + 1
    return pl.DataFrame(SIMULATIONS[name](np.random.default_rng(seed))).write_csv().encode()
