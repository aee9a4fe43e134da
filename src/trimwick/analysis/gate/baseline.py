"""Checks that an imported baseline can show a regression: it has the same questions, judged in the same way."""

from collections.abc import Iterator, Sequence

from trimwick.analysis.gate.checks import GateCheck, condition
from trimwick.core.wording import count
from trimwick.results.ledger import Ledger
from trimwick.store.findings import TESTS

_AGAIN = "Run the baseline with this project file and these lists, and export it again."


def check_baseline(ledger: Ledger, version: str, baseline: str, gated: Sequence[str]) -> Iterator[GateCheck]:
    evidence, limit = ledger.versions[baseline], f"{baseline} is up to date"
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


def check_own_replies(ledger: Ledger, version: str) -> Iterator[GateCheck]:
    """A pass also rests on the replies themselves, which could be error messages or all the same."""
    evidence = ledger.versions[version]
    if evidence.without_words and not evidence.labelled:
        yield condition(
            "its replies can be read",
            f"For {count(evidence.without_words, 'conversation')}, {version} has an export's verdicts and no replies, "
            "which is enough only for a baseline. Gate it where it was run.",
        )
