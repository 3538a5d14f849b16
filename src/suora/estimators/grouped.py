"""Fits by group. Least squares takes all groups at once; the other estimators and the bootstrap take them in turn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from suora.core.types import Matrix
from suora.data.block import Block, concatenate
from suora.data.memory import Excerpt, snapshot
from suora.data.source import Source
from suora.errors import ModelError
from suora.estimators.choice import Choice
from suora.estimators.covariances.of_groups import can_take_together, errors_of_groups
from suora.estimators.fitting import fit_model, refined
from suora.estimators.notes import MOST_NAMED
from suora.formula.design import Design
from suora.formula.levels import key_columns
from suora.formula.plan import Plan
from suora.messages import Message
from suora.model.covariance import Classical, Covariance
from suora.model.decomposition import Coefficients
from suora.model.estimate import Estimate
from suora.model.model import Model
from suora.model.ranks import Ranks
from suora.model.separate import Separate
from suora.wording import listing


def fit_groups(design: Design, source: Source, choice: Choice) -> Model:
    if choice.is_by_moments:
        return fit_model(design, source, choice)
    model = fit_model(design, source)
    model.passes("Fitting each group in turn").require_room(len(design.plan.spec.wanted.used))
    model = model if source.is_frozen else replace(model, origin=snapshot(source))
    if model.estimate.is_unfitted.all():
        return model
    if not can_take_together(model.estimate, choice):
        return _in_turn(model, choice)
    errors = errors_of_groups(model, choice)
    return _with_answers(model, replace(model.estimate, covariance=errors.covariance), errors.failures, errors.notes)


@lru_cache(maxsize=16)
def _ungrouped(plan: Plan) -> Plan:
    return Plan(replace(plan.spec, by=()), plan.kinds)


def group_design(design: Design, group: int) -> Design:
    """For the rows of one group, with the levels, centres and scales of all."""
    assert design.groups is not None
    key = key_columns(design.groups[group : group + 1], design.plan.spec.by).row(0, named=True)
    selection = design.selection._replace(key=tuple(key.items()))
    return Design(
        _ungrouped(design.plan), selection, design.has_given_weights, design.learnt, design.levels, design.units
    )


def _in_turn(model: Model, choice: Choice) -> Model:
    """Each group starts from its own slice of the least-squares estimate."""
    estimate, source = model.estimate, model.passes().source
    answers: dict[int, Estimate] = {}
    failures: dict[int, Message] = {}
    said: dict[int, tuple[Message, ...]] = {}
    for k, block in enumerate(rows_of_each(model)):
        if not estimate.is_unfitted[k]:
            try:
                alone = fit_alone(model, k, Excerpt(block, source), choice)
                answers[k], said[k] = alone.estimate, alone.notes
            except ModelError as error:
                failures[k] = error.message
    return _with_answers(model, _stacked(estimate, answers) if answers else estimate, failures, said)


def _with_answers(
    model: Model, estimate: Estimate, failures: Mapping[int, Message], said: Mapping[int, Sequence[Message]]
) -> Model:
    remarks = {k: " ".join(notes) for k, notes in said.items() if notes}
    estimate = replace(estimate, failures=failures, remarks=remarks)
    if estimate.is_unfitted.all():
        raise ModelError(next(iter(failures.values())))
    return replace(model, estimate=estimate, notes=(*model.notes, *_summed_up(said, model.design)))


def _summed_up(said: Mapping[int, Sequence[Message]], design: Design) -> Iterator[Message]:
    """Each different note once, with its groups. Warnings come first, and the tables have all."""
    assert design.groups is not None
    keys, groups = key_columns(design.groups, design.by), dict[Message, list[int]]()
    for k, notes in said.items():
        for note in notes:
            groups.setdefault(note, []).append(k)
    for note in sorted(groups, key=lambda note: note.kind != "warning")[:MOST_NAMED]:
        names = [", ".join(map(str, keys.row(k))) for k in groups[note]]
        yield Message(f"In {listing(names, 5)}: ", note, kind=note.kind)
    if len(groups) > MOST_NAMED:
        yield Message("Other groups have notes too, in the tables.")


def fit_alone(model: Model, group: int, rows: Source, choice: Choice) -> Model:
    """One group from its own rows. It starts from its slice of the least-squares estimate."""
    design = model.design
    selection = design.selection._replace(exclude_lines=None)
    single = replace(design, plan=_ungrouped(design.plan), selection=selection, groups=None, keys=None)
    return refined(Model(_slice(model.estimate.baseline or model.estimate, group, single), rows), choice)


def rows_of_each(model: Model) -> Iterator[Block]:
    parts = model.passes().each(lambda rows: (rows.used, rows.columns.group and rows.columns.group.codes))
    blocks, codes = zip(*parts, strict=True)
    order = np.argsort(np.concatenate(codes), kind="stable")
    return map(concatenate(blocks).take, np.split(order, np.cumsum(model.estimate.n)[:-1]))


def _slice(estimate: Estimate, k: int, design: Design) -> Estimate:
    assert estimate.sse is not None
    solved = Coefficients(*(values[:, k] for values in estimate.solved))
    covariance = Classical(estimate.sigma[k], int(estimate.df_resid[k]))
    decomposition = estimate.decomposition.group(k)
    return Estimate(design, decomposition, solved, covariance, int(estimate.n[k]), float(estimate.sse[k]))


def _stacked(whole: Estimate, answers: dict[int, Estimate]) -> Estimate:
    """The least-squares estimate of all groups, with each one's answer in its place."""

    def stack(path: str, others: Any = np.nan) -> Matrix:
        values = np.stack(list(map(attrgetter(path), answers.values())), axis=-1)
        stacked = np.full((*values.shape[:-1], len(whole.n)), others, float)
        stacked[..., list(answers)] = values
        return stacked

    first = next(iter(answers.values()))
    root, df = stack("covariance.root"), stack("covariance.df")
    own = {k: answer.covariance for k, answer in answers.items()}
    labels = list(dict.fromkeys(covariance.label for covariance in own.values()))
    label = labels[0] if len(labels) == 1 else f"{labels[0]} in the first group, and likewise in the others"
    one = first.covariance
    covariance = Covariance(root, df, one.kind, label, one.withstands, one.has_one_sigma)
    if any(each.is_wishart or each.hidden is not None for each in own.values()):
        covariance = Separate(**vars(covariance), groups=own)
    if first.method is None:
        return replace(whole, covariance=covariance)
    ranks = {k: answer.method.ranks for k, answer in answers.items() if answer.method and answer.method.ranks}
    method = first.method._replace(
        variation=whole.sst,
        scale=stack("sigma") if first.has_scale else None,
        cutoff=None,
        ranks=Ranks.stacked(ranks, len(whole.n)) if ranks else None,
    )
    # A group with wild rows has a decomposition of its own.
    names = ("shift", "triangle", "inverse", "own_inverse")
    arrays: dict[str, Any] = {
        name: stack(f"decomposition.{name}", getattr(whole.decomposition, name)) for name in names
    }
    solved = Coefficients(*(stack(f"solved.{name}", values) for name, values in whole.solved._asdict().items()))
    return Estimate(
        whole.design, replace(whole.decomposition, **arrays), solved, covariance, whole.n, method=method, baseline=whole
    )
