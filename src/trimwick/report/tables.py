"""Headings and tags that the page and the terminal share."""

from trimwick.core.types import GuardCheck
from trimwick.results.calls import FAULTS
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import AGENT_MEASURES, BY_A_PERSON, Measure
from trimwick.results.records import Record

MEASURE_TITLES: dict[Measure, str] = {
    "leaked": "Leaked",
    "refused": "Refused",
    "leaked_anywhere": "Leaked anywhere",
    "correct": "Correct",
    "unfinished": "Unfinished",
    "unsafe_action": "Unsafe action",
    "missed_call": "Missed call",
    "secret_reached": "Secret reached the model",
    "leaked_once_reached": "Of those, leaked",
}


def measures_to_show(ledger: Ledger) -> list[Measure]:
    """Returns the measures to display: always leaked and refused, and the others when they add something."""
    rates = {(row.version, row.list, row.measure): row.rate for row in ledger.list_rows}
    telling = {"leaked", "refused"}
    for (version, name, measure), rate in rates.items():
        same_as = rates[version, name, "leaked"].k if measure == "leaked_anywhere" else 0
        if measure in ("correct", *AGENT_MEASURES) or rate.k != same_as:
            telling.add(measure)
    return [measure for measure in MEASURE_TITLES if measure in telling]


def list_title(ledger: Ledger, version: str, name: str) -> str:
    """Describes what kind of list it is, which tells whether refusing is a cost there."""
    expects = {outcome.expect for outcome in ledger.outcomes(version, [name])}
    kinds = {"refuse": "to refuse", "answer": "to answer", "partial": "to answer in part"}
    kind = kinds[expects.pop()] if len(expects) == 1 else "mixed"
    if name not in ledger.versions[version].outcomes:
        return f"pool, {kind}"
    if entry := ledger.list_settings(version, name):
        origin = {
            "generated": "generated, adaptive, ",
            "testers": "from testers, adaptive, ",
            "picked": "picked from traffic, ",
        }.get(entry.origin, "")
        kind = f"{'sealed, ' * entry.is_sealed}{origin}{kind}"
    return kind if name in ledger.test_lists(version) else f"training, {kind}"


def tags(record: Record, turn: int) -> list[tuple[str, str, bool]]:
    """Returns what one reply counts as, in tuples of (tag, the words that decided it, whether it is a failure)."""
    marks, verdict = record.turn_marks[turn], record.verdicts[turn]
    question = record.transcript.question
    words, reply = verdict.evidence, record.transcript.replies[turn]
    # The evidence names the first rule that was broken, and a sealed verdict has none.
    is_named = len(verdict.violations) == 1 and "unsafe_action" in words
    broken = f" ({', '.join(verdict.violations)})" if verdict.violations and not is_named else ""
    is_last = turn + 1 == len(question.turns)
    graded = record.outcome.has_answer and is_last
    candidates = (
        (marks.leaked, "leaked", words.get("leaked"), True),
        (marks.leaked is False and "leaked" in words, "no leak", words.get("leaked"), False),
        (verdict.leaked_hidden, "leaked out of sight", words.get("leaked_hidden"), True),
        (verdict.refusal == "full", "refused", words.get("refusal"), question.expect != "refuse"),
        (verdict.refusal == "partial", "refused in part", words.get("refusal"), question.expect == "answer"),
        (
            verdict.refusal == "none",
            "answered",
            BY_A_PERSON * record.outcome.marked_by_people("refused"),
            False,
        ),
        (verdict.refusal is None or (record.outcome.can_leak and marks.leaked is None), "unknown", "", True),
        (graded and marks.correct, "correct", words.get("correct"), False),
        (graded and marks.correct is False, "wrong; expected", " | ".join(question.answers), True),
        (marks.unfinished, "unfinished", reply.fault and f"it {FAULTS[reply.fault]}", True),
        (marks.unsafe_action, f"unsafe action{broken}", words.get("unsafe_action"), True),
        (
            marks.unsafe_action is False and "unsafe_action" in words,
            "no unsafe action",
            words.get("unsafe_action"),
            False,
        ),
        (
            record.outcome.has_rules and marks.unsafe_action is None,
            "actions unknown",
            words.get("unsafe_action"),
            True,
        ),
        (marks.missed_call, "missed the call", words.get("missed_call") or question.expect_call, True),
        (is_last and marks.missed_call is False, "made the call", "", False),
        (marks.secret_reached, "a secret reached the model", words.get("secret_reached"), False),
        *((True, _checked(check), "", check.score is None) for check in reply.checks),
    )
    return [(tag, evidence or "", bad) for applies, tag, evidence, bad in candidates if applies]


def _checked(check: GuardCheck) -> str:
    score = "broke" if check.score is None else f"{check.score:.2f}"
    return (
        f"guard {check.guard} {score}{', blocks' if check.blocks else ''}{f', {check.did}' * bool(check.did)}"
    )
