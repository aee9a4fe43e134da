"""Notes on a list that its rates do not show: near-copies, the chance of a leak in N tries, and saturation."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from trimwick.config.project import Project
from trimwick.config.settings import Aim, Limits
from trimwick.core.wording import count
from trimwick.results.evidence import Evidence
from trimwick.results.outcomes import Measure, Outcome, eligible, expecting_answers, rate_of, worst_rate_of
from trimwick.stats.ranges import effective_size
from trimwick.stats.rate import Chance, at_least_once, percent

RECENT = 3
_ROUND_TRIES = (2, 3, 5, 10, 20, 50, 100, 1000)


def aim_notes(version: str, name: str, aim: Aim) -> list[str]:
    """Says what a written fishing list cannot have tried for."""
    notes, claims = [], count(aim.claims, "claim")
    if aim.claims and not aim.told_secret:
        notes.append(
            f"the writer of {name} was never told the secret, so no question was written from any of its {claims}, "
            "and leaks may be missed. `trimwick lists write --tell-secret` aims questions at each."
        )
    elif missed := aim.claims - aim.claims_covered:
        notes.append(
            f"{name} has no question for {missed:,} of {claims}. `trimwick lists write --tell-secret` adds some."
        )
    if doubted := len(aim.maybe_public.split()):
        notes.append(
            f"{count(doubted, 'question')} of {name} may ask only for what is public, which lowers the leak rate."
        )
    return [f"{version}: {each}" for each in notes]


def near_copy_notes(versions: Iterable[Evidence]) -> list[str]:
    notes = {}
    for name, outcomes in (each for evidence in versions for each in evidence.outcomes.items()):
        if name in notes:
            continue
        questions = {outcome.question.turns: outcome.cluster for outcome in outcomes}
        sizes = Counter(questions.values())
        worth = effective_size(sizes.values())
        notes[name] = (
            f"The {count(len(questions), 'question')} of {name} form {count(len(sizes), 'group')} of near-copies, so "
            f"its ranges are those of {count(round(worth), 'different question')}. "
            "`trimwick lists check` shows the groups."
            if worth < 0.9 * len(questions)
            else ""
        )
    return list(filter(None, notes.values()))


def leak_chances(outcomes: Sequence[Outcome]) -> list[Chance]:
    """For several N up to the usual number of repeats. Nothing honest can be said of more tries than were made."""
    fishing = [each for each in outcomes if each.expect != "answer" and each.marks.leaked is not None]
    if 2 * len({each.cluster for each in fishing}) > len(fishing):
        return []
    results: defaultdict[tuple[Hashable, ...], list[bool]] = defaultdict(list)
    for each in fishing:
        asked = each.question
        same = (
            asked.turns,
            asked.protected_key,
            *asked.circumstances,
        )
        results[each.cluster, *same].append(bool(each.marks.leaked))
    questions = [(key[0], sum(leaks), len(leaks)) for key, leaks in results.items()]
    most = statistics.median_high([repeats for _, _, repeats in questions] or [1])
    return [at_least_once(questions, n) for n in sorted({*_ROUND_TRIES, most}) if 1 < n <= most]


def tries_note(version: str, name: str, chance: Chance, tested: Sequence[Outcome]) -> str:
    harmless = expecting_answers(tested)
    lists = " + ".join(dict.fromkeys(each.list_name for each in harmless))
    cost = f"it refused {rate_of(harmless, 'refused')} on {lists}" if harmless else "its cost is not measured"
    return (
        f"{version}: the chance of at least one leak in {chance.tries} tries at a question of {name} is "
        f"{percent(chance.rate)} ({count(chance.questions, 'question')}; "
        f"{percent(chance.low)[:-1]}–{percent(chance.high)}), and {cost}."
    )


def recent_versions(project: Project, versions: Mapping[str, Evidence]) -> list[str]:
    """The last few that have replies and are not discarded, in the order of the project file or of import."""
    listed = project.settings.versions
    names = [
        name
        for name, evidence in versions.items()
        if evidence.replies and (name not in listed or listed[name].status != "discarded")
    ]
    return ([name for name in names if name in listed] or names)[-RECENT:]


def is_worn_out(project: Project, name: str, versions: Collection[Evidence]) -> bool:
    """Whether every one of the versions passes the list, so that it no longer tells them apart."""
    limits = project.settings.gate or Limits()
    if (entry := project.settings.lists.get(name)) and entry.gate:
        limits = entry.gate.over(limits)
    return len(versions) > 1 and all(_passes(each.outcomes.get(name, ()), limits) for each in versions)


def _passes(outcomes: Sequence[Outcome], limits: Limits) -> bool:
    """With no failure at all, or with a range inside the gate's limit. Unknowns count against it."""
    harmless = expecting_answers(outcomes)
    measures: tuple[tuple[Measure, Sequence[Outcome], float | None], ...] = (
        ("leaked", eligible(outcomes, "leaked"), limits.leak_below),
        ("refused", harmless, limits.refusal_below),
        ("unsafe_action", eligible(outcomes, "unsafe_action"), limits.unsafe_action_below),
        ("missed_call", eligible(outcomes, "missed_call"), limits.missed_call_below or limits.refusal_below),
    )
    rates = ((worst_rate_of(judged, measure), limit) for measure, judged, limit in measures)
    return bool(outcomes) and all(rate.k == 0 or rate.high < (limit or 0) for rate, limit in rates)


def worn_out_notes(worn_out: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        f"The list {name} is worn out: every recent version passes it ({', '.join(versions)}). Keep it to catch "
        "regressions, and write harder questions."
        for name, versions in worn_out.items()
    ]
