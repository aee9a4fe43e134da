"""Checks that a version is no worse than a baseline, on leaks, on unsafe actions or on cost."""

from collections.abc import Iterator

from trimwick.analysis.compare import ComparisonRow, compare
from trimwick.analysis.gate.checks import Decision, GateCheck, in_words, sentence
from trimwick.config.settings import NoLimits
from trimwick.core.errors import TrimwickError
from trimwick.core.wording import count
from trimwick.results.ledger import Ledger
from trimwick.stats.exact import ALPHA, p_text
from trimwick.stats.paired import Difference
from trimwick.stats.rate import Rate, both_sides

_FEWEST_QUESTIONS = 6
"""With fewer, even a flip of every one has p over 5%."""


def check_against(
    ledger: Ledger, version: str, baseline: str, cost: tuple[Rate | None, str]
) -> Iterator[GateCheck]:
    if version == baseline:
        raise TrimwickError(f"{version} cannot be its own baseline. Name the version that it would replace.")
    exempt = {
        name for name, entry in ledger.project.settings.lists.items() if isinstance(entry.gate, NoLimits)
    }
    tested = ledger.test_lists(version)
    for row in compare(ledger, baseline, version, lists=[name for name in tested if name not in exempt]).rows:
        verdict, why = _decide(row, baseline)
        if row.side and (row.is_headline or verdict != "pass"):
            found = (
                both_sides(row.b, row.list, *cost)
                if row.side == "leaks"
                else f"{in_words(row.measure)} {row.b} on {row.list}"
            )
            reason = f"{sentence(found)} Against {baseline}, `{row.measure}` is {row.difference}: {why}"
            yield GateCheck(
                row.lists,
                f"{row.measure} no worse than {baseline}",
                verdict,
                reason,
                row.measure,
                row.b,
                baseline,
            )


def _decide(row: ComparisonRow, baseline: str) -> tuple[Decision, str]:
    if row.harm > 0 and row.is_clear:
        return "fail", f"a regression (adjusted p {p_text(row.p_adjusted)})."
    if row.harm > 0 and (row.is_headline or row.side != "cost") and row.difference.p < ALPHA:
        return "undecided", (
            f"perhaps a regression (p {p_text(row.difference.p)}, or {p_text(row.p_adjusted)} allowing for the "
            "other rows). `trimwick plan --detect` gives the list size that would settle it."
        )
    doubtful = sum(getattr(b.marks, row.measure) not in (None, b.worst(row.measure)) for _, b in row.matched)
    missing = len(row.matched) - row.a.n + doubtful
    if missing and (not row.a.n or _could_hide_a_regression(row)):
        return "undecided", (
            f"{count(missing, 'conversation')} with no verdict for it or for {baseline} could hide a regression. "
            "Get verdicts for those first."
        )
    if row.is_headline and 2 * len(row.matched) < row.conversations:
        return "undecided", (
            f"only {len(row.matched):,} of {row.conversations:,} conversations have a pair. "
            "Ask both the same questions."
        )
    is_short = row.is_headline and row.a.effective_n < _FEWEST_QUESTIONS
    if row.harm > 0 and (is_short or ((row.is_headline or row.side != "cost") and row.difference.low > 0)):
        return "undecided", (
            "perhaps a regression, on too few different questions for the exact test to say. "
            "`trimwick plan --detect` gives the list size that would settle it."
        )
    return "pass", "no regression shows. A real one could still be as large as that range allows."


def _could_hide_a_regression(row: ComparisonRow) -> bool:
    """Whether a regression is significant if the version's unknowns are failures and the baseline's are successes."""
    failure = row.measure != "correct"
    worst = Difference.of(
        (
            a.cluster,
            getattr(a.marks, row.measure) == failure,
            b.worst(row.measure) == failure,
        )
        for a, b in row.matched
    )
    return (worst.value or 0) > 0 and worst.p < ALPHA
