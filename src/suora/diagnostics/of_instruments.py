"""The verdict on instruments: whether they are strong, and whether they agree."""

from suora.core.distributions import chi_square_p_value
from suora.diagnostics.check import OF_INSTRUMENTS, Check
from suora.model.covariance import Classical
from suora.model.model import Model
from suora.wording import listing, p_phrase, quoted

TOO_WEAK = 10
DISAGREE, MAY_DISAGREE = 0.01, 0.05


def instruments(model: Model) -> Check:
    stages = model.estimate.stages
    assert stages
    names = listing(list(map(quoted, stages.first)))
    if stages.is_weak:
        seen = f"The instruments say little of {names} ({stages.strength}), so the estimate may be biased."
        return Check(OF_INSTRUMENTS, "doubtful" if stages.f >= TOO_WEAK else "problem", seen, "Find stronger ones.")
    spare = stages.weakest[1].df - len(stages.first)
    if spare and (p := _agreement(model, spare)) < MAY_DISAGREE:
        seen = f"The instruments give different answers (Sargan, {p_phrase(p)}), so some may act on the response."
        return Check(OF_INSTRUMENTS, "problem" if p < DISAGREE else "doubtful", seen, "Fit with each, and compare.")
    untested = f"That they act only through {names} is an assumption, which data cannot confirm."
    return Check(OF_INSTRUMENTS, "ok", f"No sign that the instruments are weak ({stages.strength}). {untested}")


def _agreement(model: Model, spare: int) -> float:
    """Sargan's statistic takes no account of absorbed effects, so it is shrunk by those."""
    assert model.stand_in and model.stand_in.tests
    estimate, (statistic, p) = model.estimate, model.stand_in.tests()["sargan"]
    if not isinstance(estimate.covariance, Classical):
        return p
    return float(chi_square_p_value(statistic * (1 - estimate.absorbed.rank / estimate.n), spare))
