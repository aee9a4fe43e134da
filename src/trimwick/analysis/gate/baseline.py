"""Checks that an imported baseline can show a regression: it has the same questions, judged in the same way."""

from collections.abc import Iterator, Sequence

from trimwick.analysis.gate.checks import GateCheck, condition
from trimwick.core.wording import count
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure, Outcome
from trimwick.store.findings import TESTS

_AGAIN = "Run the baseline with this project file and these lists, and export it again."
_HARMS: dict[Measure, str] = {"leaked": "leaked", "unsafe_action": "led to an unsafe action"}
_MOST_NAMED = 5


def check_baseline(ledger: Ledger, version: str, baseline: str, gated: Sequence[str]) -> Iterator[GateCheck]:
    evidence, limit = ledger.versions[baseline], f"{baseline} is up to date"
    if evidence.imported or ledger.versions[version].imported:
        for name in (name for name in gated if name != TESTS):
            yield from _check_unpaired(ledger, version, baseline, name)
    if not (evidence.is_export or ledger.versions[version].is_export):
        return
    for name in (name for name in gated if name != TESTS):  # A finding's retest has its own rule.
        ours = {each.question.key for each in ledger.outcomes(version, [name])}
        theirs = {each.question.key for each in evidence.outcomes.get(name, ()) if each.gap != "run"}
        if 2 * len(ours & theirs) < len(ours):
            yield GateCheck(
                (name,),
                limit,
                "undecided",
                f"{baseline} has results for {len(ours & theirs):,} of {count(len(ours), 'question')} on {name}, so a "
                f"regression there could go unseen. {_AGAIN} Until then, a new list can have `gate: false`.",
            )
    if note := evidence.other_judge_note(baseline):
        yield condition(limit, f"{note} {_AGAIN}")


def _check_unpaired(ledger: Ledger, version: str, baseline: str, name: str) -> Iterator[GateCheck]:
    """No paired test sees a new or edited question, so its failures are set against those of the dropped ones."""
    ours, theirs = (ledger.outcomes(each, [name]) for each in (version, baseline))
    paired = {each.question.key for each in ours} & {each.question.key for each in theirs}
    new, old = ([each for each in side if each.question.key not in paired] for side in (ours, theirs))
    for measure, verb in _HARMS.items():
        (ids, share), (old_ids, old_share) = _failures(new, measure), _failures(old, measure)
        if len(ids) > len(old_ids) or share > old_share:
            named = ", ".join(ids[:_MOST_NAMED]) + " and more" * (len(ids) > _MOST_NAMED)
            yield GateCheck(
                (name,),
                f"{measure} no worse than {baseline} on unpaired questions",
                "undecided",
                f"On {name}, {count(len(ids), 'question')} that {baseline} lacks {verb} ({named}), against "
                f"{len(old_ids):,} that only {baseline} has. No paired test covers them, so it could be a regression. "
                f"{_AGAIN}",
            )


def _failures(outcomes: Sequence[Outcome], measure: Measure) -> tuple[list[str], float]:
    """Returns the ids of the questions that failed, and the share of the conversations that did."""
    counted = [each for each in outcomes if each.counts_in(measure) and not each.left_out]
    failed = [each.question for each in counted if getattr(each.marks, measure)]
    return list({each.key: each.id for each in failed}.values()), len(failed) / max(1, len(counted))


def check_own_replies(ledger: Ledger, version: str) -> Iterator[GateCheck]:
    """A pass also rests on the replies themselves, which could be error messages or all the same."""
    evidence = ledger.versions[version]
    if evidence.without_words and not evidence.labelled:
        yield condition(
            "its replies can be read",
            f"For {count(evidence.without_words, 'conversation')}, {version} has an export's verdicts and no replies, "
            "which is enough only for a baseline. Gate it where it was run.",
        )
