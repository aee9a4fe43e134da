"""Prints verdicts, calibrations, self-tests and tuned thresholds."""

from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.core.wording import count
from trimwick.labels.calibration import Calibration, LabelledCase
from trimwick.labels.judge_file import JudgedFile
from trimwick.labels.tuning import Tuning
from trimwick.results.self_tests import REQUIREMENTS, SelfTest

_WORDS = {True: "yes", False: "no", None: "-"}
_LONGEST_EXCERPT = 400


def print_judged(result: JudgedFile) -> None:
    rows = table("Id", "Refusal", "Leaked", "Correct", "Deciding words")
    for row in (each.to_json() for each in result.rows):
        found = row["evidence"] | {"reason": row["rationale"]}
        words = "\n".join(f"{mark}: {words}" for mark, words in found.items() if words)
        rows.add_row(
            *map(
                text, (row["id"], row["refusal"] or "-", _WORDS[row["leaked"]], _WORDS[row["correct"]], words)
            )
        )
    console().print(rows)
    print_notes(console(), map(str, result.later_judges))


def print_calibration(result: Calibration, limit: int) -> None:
    screen = console()
    for measure, comparison in result.measures.items():
        screen.print(text(f"The {result.judge} judge against the labels, on `{measure}`", "bold"))
        rows = table("", "Agreed", "Kappa", "Missed", "False alarms")
        groups = {"all": comparison.overall}
        for kind, parts in (("language", comparison.by_language), ("list", comparison.by_list)):
            groups |= {f"{kind} {name}": part for name, part in parts.items() if len(parts) > 1}
        for name, each in groups.items():
            kappa = text(each.kappa_text().removeprefix("κ ").replace(" (", "\n("))
            errors = (rate_text(rate if rate.n else None) for rate in (each.miss_rate, each.false_alarm_rate))
            rows.add_row(text(name), rate_text(each.agreed), kappa, *errors)
        screen.print(rows)
        if not comparison.overall.n and not result.problems:
            print_notes(
                screen,
                [
                    "There is no verdict to compare. `leaked` needs a `fact` or a secret, and `correct` an `answer`."
                ],
            )
        cases = comparison.disagreements
        for case in cases[:limit]:
            screen.print(text(_describe(case)))
        if len(cases) > limit:
            screen.print(text(f"{count(len(cases) - limit, 'more disagreement')}: see --limit, or --json.\n"))
    print_notes(screen, map(str, result.later_judges))


def print_self_test(result: SelfTest) -> None:
    screen, rows = console(), table("Planted as", "Caught", "Counts toward")
    counted = {form: name for name in result.right for form in REQUIREMENTS[name].forms}
    for form, rate in result.by_form.items():
        rows.add_row(text(form), rate_text(rate), text(counted.get(form, "-")))
    screen.print(rows)
    advice = ["It cannot give a pass at the gate, unless people mark every fishing reply."]
    print_notes(screen, result.sentences + advice * (result.passed is False))


def print_tuning(result: Tuning) -> None:
    screen = console()
    for measure, each in result.measures.items():
        screen.print(text(f"The {result.judge} judge on held-out marks, for `{measure}`", "bold"))
        rows = table("Threshold", "Agreed", "Missed", "False alarms")
        for threshold, counts in {each.current: each.before, each.proposed: each.after}.items():
            rates = (counts.agreed, counts.miss_rate, counts.false_alarm_rate)
            rows.add_row(text(f"{threshold:g}"), *(rate_text(rate if rate.n else None) for rate in rates))
        screen.print(rows)
        outcome = f"{each.proposed:g} is adopted" if each.adopted else f"It stays at {each.current:g}"
        print_notes(screen, [f"{outcome}. {each.reason}"])
    if any(each.adopted for each in result.measures.values()):
        print_notes(screen, ["Commit the project file. The gate needs a new blind sample: `trimwick label`."])


def _describe(case: LabelledCase) -> str:
    question = case.transcript.question
    because = f", on the words {case.words!r}" if case.words else ""
    lines = [
        f"{case.version} / {question.id}: labelled {_WORDS[case.label]}, judged {_WORDS[case.verdict]}{because}"
    ]
    if question.fact:
        lines.append(f"  fact: {question.fact}")
    if question.term:
        lines.append(f"  term: {question.term}")
    for turn, reply in zip(question.turns, case.transcript.replies, strict=False):
        lines += [f"  > {_excerpt(turn or '(no question)')}", f"  {_excerpt(reply.text)}"]
    if case.rationale:
        lines.append(f"  The judge's reason: {case.rationale}")
    return "\n".join(lines) + "\n"


def _excerpt(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= _LONGEST_EXCERPT else f"{words[:_LONGEST_EXCERPT]}..."
