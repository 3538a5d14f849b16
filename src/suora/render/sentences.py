"""The fitted equation, and coefficients in plain words that claim association and not cause."""

import math

from suora.inference.changes import Change, Step
from suora.inference.relations import Relation, relations
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.wording import date_text, figure, listing, p_phrase, percent

EQUATION_TERMS, MOST_SENTENCES = 12, 6
_STEPS = {
    "level": "where {0} is {2} than where it is {1}",
    "percent": "for each 1% increase in {}",
    "deviation": "for each increase of one standard deviation in {}",
    "unit": "for each increase of 1 in {}",
    "year": "for each year later",
    "day": "for each day later",
    "hour": "for each hour later",
}


def equation(estimate: Estimate, most: int = EQUATION_TERMS) -> str:
    pieces = []
    for k, (term, value, error) in enumerate(zip(estimate.terms, estimate.coef, estimate.se, strict=True)):
        if not math.isnan(value):
            is_intercept, is_sum = k == 0 and estimate.intercept, " + " in term or " - " in term
            name = f" ({term})" if is_sum else f" {term}"
            pieces.append(f"{'-' if value < 0 else '+'} {figure(abs(value), 4, error)}{'' if is_intercept else name}")
    shown = pieces if len(pieces) <= most else [*pieces[: most - 1], f"+ … ({len(pieces) - most + 1} more terms)"]
    right = " ".join(shown + [f"+ effect of {own.name}" for own in estimate.absorbed_factors])
    return f"{estimate.design.response.node.label} = {'-' * right.startswith('-')}{right[2:]}"


def findings(model: Model, level: float, with_p: bool = False) -> list[str]:
    """One for each variable and interaction, or for the clearest of many."""
    found, wording, design = relations(model, level), _Wording(model.estimate, level, with_p), model.design
    clearest = sorted(found, key=lambda own: own.p_value if own.p_value >= 0 else 1)[:MOST_SENTENCES]
    sentences = [wording.sentence(relation) for relation in found if relation in clearest]
    if sentences and len(design.inputs) > 1 and len(design.formula.terms + design.formula.absorbed) > 1:
        first = sentences[0] if sentences[0].startswith(wording.y) else sentences[0][0].lower() + sentences[0][1:]
        sentences[0] = f"With the other variables held fixed, {first}"
    if model.estimate.method and model.estimate.method.target:
        sentences = [f"The {own[4:]}" if own.startswith(wording.y) else own for own in sentences]
    return sentences + ["The tables have the rest."] * (len(found) > MOST_SENTENCES)


def f_phrase(f: float, df: int, df_resid: float) -> str:
    return f"F({df}, {round(df_resid, 1):,}) = {figure(f, 3)}"


class _Wording:
    def __init__(self, estimate: Estimate, level: float, with_p: bool) -> None:
        self.with_p = with_p
        response, self.level, self.kinds = estimate.design.response, level, estimate.design.kinds
        self.y, self.unit = (response.column, "%") if response.log_base else (response.node.label, "")
        if estimate.method and estimate.method.target:
            self.y = f"the {estimate.method.target} of {self.y}"

    def sentence(self, relation: Relation) -> str:
        if len(relation.variables) > 1:
            return self._interaction(relation)
        if relation.change and not (relation.test and relation.test.df > 1):
            return f"{self.y} is {self._change(relation.change, _on_average(relation), relation.p_value)}."
        claim = f"{self.y} {'changes' if relation.change else 'differs'} with {relation.variables[0]}"
        return self._tested(relation, claim, claim) + (self._detail(relation) if self._is_clear(relation) else "")

    def _is_clear(self, relation: Relation) -> bool:
        return relation.p_value < 1 - self.level

    def _tested(self, relation: Relation, claim: str, doubt: str) -> str:
        test = relation.test
        assert test
        if math.isnan(test.p_value):
            return f"Whether {doubt} cannot be tested with these errors."
        evidence = f"{f_phrase(test.statistic, test.df, test.df_resid)}, {p_phrase(test.p_value)}"
        return f"{claim if self._is_clear(relation) else f'The data do not show that {doubt}'} ({evidence})."

    def _detail(self, relation: Relation) -> str:
        name = relation.variables[0]
        if gap := relation.gap:
            size = f"{_on_average(relation)}{figure(gap.size, 3)}{self.unit}"
            return f" It is highest where {name} is {gap.highest}: {size} higher than at the lowest, {gap.lowest}."
        if turn := relation.turn:
            at = date_text(round(turn.at)) if self.kinds[name] == "date" else figure(turn.at, 3)
            return f" It is {'highest' if turn.is_peak else 'lowest'} where {name} is about {at}."
        return f" It is {self._change(relation.change, _on_average(relation))}." if relation.change else ""

    def _interaction(self, relation: Relation) -> str:
        first, *others = relation.variables
        if not (relation.change and (within := relation.within)):
            claim = f"the relation of {self.y} with {first} depends on {listing(others)}"
            return self._tested(relation, claim[0].upper() + claim[1:], claim)
        if within.stride == "level":
            before, after = (f"{within.of} = {level}" for level in within.levels)
            ratio = f"The ratio of {self.y} at {after} to that at {before}"
            change = ratio if self.unit else f"The change in {self.y} from {before} to {after}"
        else:
            subject = f"The factor by which {self.y} changes" if self.unit else f"The change in {self.y}"
            change = f"{subject} {_step(within)}"
        return f"{change} is {self._change(relation.change, p=relation.p_value)}."

    def _change(self, change: Change, lead: str = "", p: float | None = None) -> str:
        """Such as "2.1 higher for each increase of 1 in x (95% CI 1.2 to 3.0)"."""
        value, low, high = change.estimate, change.low, change.high
        # All three get the decimals of one number: the estimate, unless it is out of scale with its interval.
        like = min(max(abs(value), (high - low) / 3), 10 * (high - low)) if high > low else value
        claim, interval = f"{lead}{self._signed(value, like)} {_step(change.step)}", f"{percent(self.level)} CI"
        tested = f"; {p_phrase(p)}" if self.with_p and p is not None else ""
        if not high > low:
            return claim + ", but how sure that is cannot be told" * math.isnan(high - low)
        if math.isinf(high - low):
            return f"{claim}, but the {interval} has no end, so the data do not tell"
        if low <= 0 <= high:
            ends = f"{self._signed(low, like)} to {self._signed(high, like)}"
            return f"{claim}, but that may be chance ({interval} {ends}{tested})"
        near, far = (_size(end, like) + self.unit for end in sorted((low, high), key=abs))
        return f"{claim} ({interval} {near} to {far}{tested})"

    def _signed(self, value: float, like: float) -> str:
        return f"{_size(value, like)}{self.unit} {'lower' if value < 0 else 'higher'}"


def _on_average(relation: Relation) -> str:
    return "on average " if relation.is_averaged else ""


def _step(step: Step) -> str:
    return _STEPS[step.stride].format(step.of, *step.levels)


def _size(value: float, like: float) -> str:
    """To the decimals that `like` would have."""
    is_usual = value and like and math.isfinite(value) and math.isfinite(like)
    extra = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(like))) if is_usual else 0
    return figure(abs(value), min(max(3 + extra, 1), 10))
