"""The verdicts on many groups, summed up."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from scipy import special

from suora.diagnostics.check import CHECK_NAMES, Check
from suora.diagnostics.study import Remedy
from suora.wording import counted, listing

CHANCE_RATE = 0.012
"""About how often one check finds a problem in a sound group."""


def summed_up(groups: Mapping[str, Sequence[Check]], command: Callable[[Remedy], str]) -> list[Check]:
    """The check that fails in most groups first."""
    by_name = {
        name: {key: next(one for one in own if one.name == name) for key, own in groups.items()} for name in CHECK_NAMES
    }
    order = sorted(CHECK_NAMES, key=lambda name: -sum(check.verdict == "problem" for check in by_name[name].values()))
    return [_summed(name, by_name[name], command) for name in order]


def _summed(name: str, checks: Mapping[str, Check], command: Callable[[Remedy], str]) -> Check:
    judged = {key: check for key, check in checks.items() if check.verdict != "not applicable"}
    if not judged:
        return next(iter(checks.values()))
    failed, doubted = (
        {key: one for key, one in judged.items() if one.verdict == own} for own in ("problem", "doubtful")
    )
    among = f"of {counted(len(judged), 'group')}" + " that could be judged" * (len(judged) < len(checks))
    if not failed and not doubted:
        return Check(name, "ok", f"No sign of a problem in any {among}.")
    shown = failed or doubted
    key, first = next(iter(shown.items()))
    rows = tuple(sorted(row for check in shown.values() for row in check.rows))
    seen = f"{'A problem' if failed else 'Doubtful'} in {len(shown):,} {among}: {listing(list(shown), 5)}."
    if not failed or (len(judged) > 4 and special.bdtrc(len(failed) - 1, len(judged), CHANCE_RATE) > 0.2):
        chance = " Chance alone would flag about so many." * (bool(failed) or len(doubted) < 0.05 * len(judged))
        return Check(name, "doubtful", f"{seen}{chance} In {key}: {first.message}", rows=rows)
    remedies = Counter(check.suggestion for check in failed.values() if check.remedy and not _names_rows(check.remedy))
    if not remedies:
        return Check(name, "problem", f"{seen} In {key}: {first.message}", first.suggestion, rows)
    words, count = remedies.most_common(1)[0]
    remedy = next(check.remedy for check in failed.values() if check.suggestion == words)
    return Check(
        name,
        "problem",
        f"{seen} In {key}: {first.message}",
        f"{words} That mends {count} of them.",
        rows,
        remedy,
        command(remedy),
    )


def _names_rows(remedy: Remedy) -> bool:
    return "exclude" in remedy or "exclude_lines" in remedy
