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
    failed = {key: check for key, check in judged.items() if check.verdict == "problem"}
    doubted = {key: check for key, check in judged.items() if check.verdict == "doubtful"}
    among = f"of {counted(len(judged), 'group')}" + " that could be judged" * (len(judged) < len(checks))
    if not failed and not doubted:
        return Check(name, "ok", f"No sign of a problem in any {among}.")
    shown = failed or doubted
    key, first = next(iter(shown.items()))
    rows = tuple(sorted(row for check in shown.values() for row in check.rows))
    seen = f"{'A problem' if failed else 'Doubtful'} in {len(shown):,} {among}: {listing(list(shown), 5)}."
    example = f"In {key}: {first.message}"
    if not failed or _may_be_chance(len(failed), len(judged)):
        chance = " Chance alone would flag about so many." if failed or len(doubted) < 0.05 * len(judged) else ""
        return Check(name, "doubtful", f"{seen}{chance} {example}", rows=rows)
    remedies = Counter(check.suggestion for check in failed.values() if check.remedy and not _names_rows(check.remedy))
    if not remedies:
        return Check(name, "problem", f"{seen} {example}", first.suggestion, rows)
    words, count = remedies.most_common(1)[0]
    remedy = next(check.remedy for check in failed.values() if check.suggestion == words)
    advice = f"{words} That mends {count} of them."
    return Check(name, "problem", f"{seen} {example}", advice, rows, remedy, command(remedy))


def _may_be_chance(failed: int, judged: int) -> bool:
    """Whether, of many sound groups, at least so many would often fail."""
    return bool(judged > 4 and special.bdtrc(failed - 1, judged, CHANCE_RATE) > 0.2)


def _names_rows(remedy: Remedy) -> bool:
    return "exclude" in remedy or "exclude_lines" in remedy
