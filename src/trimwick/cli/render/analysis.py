"""Prints comparisons, over-refusal triggers and list checks."""

from collections.abc import Sequence

from rich.console import Console

from trimwick.analysis.compare import Comparison, Flip
from trimwick.analysis.frontier import some_of
from trimwick.analysis.list_check import ListCheck
from trimwick.analysis.over_refusal import SUSPECT, Contrasts, Slice, Triggers, TriggerWord
from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.core.types import Question
from trimwick.core.wording import count, shortened
from trimwick.stats.exact import p_text
from trimwick.stats.rate import percent

_MOST_ROWS = 25
_FAILURES = {
    "leaked": "leaks",
    "refused": "refuses",
    "correct": "is wrong",
    "unfinished": "does not finish",
    "unsafe_action": "takes an unsafe action",
    "missed_call": "misses the call",
}


def print_comparison(result: Comparison, most_flips: int) -> None:
    screen = console()
    rows = table("List", "Measure", result.a, result.b, "Difference,\nin points", "p", "Adjusted")
    for row in sorted(result.rows, key=lambda row: not row.is_headline):
        if row.is_shown:
            value, range_ = row.difference.parts()
            judgement = ("worse" if row.harm > 0 else "better") if row.side else ""
            judgement = (
                judgement if row.is_clear else f"perhaps {judgement}" if row.leans and row.side else ""
            )
            rows.add_row(
                text(row.list, "bold cyan" if row.is_headline else ""),
                text(row.measure),
                rate_text(row.a),
                rate_text(row.b),
                text(value, "bold") + text(f"\n{range_}", "dim"),
                text(p_text(row.difference.p)),
                text(f"{p_text(row.p_adjusted)}\n") + text(judgement, "red" if row.harm > 0 else "green"),
                end_section=rows.row_count + 1 == sum(each.is_headline for each in result.rows),
            )
    screen.print(rows)
    _print_flips(screen, result, most_flips)
    print_notes(screen, [f"Adjusted p allows for these {rows.row_count} rows.", *result.notes])
    screen.print(text(f"\n{result.sentence}", "bold"), soft_wrap=not screen.is_terminal)


def _print_flips(screen: Console, result: Comparison, most: int) -> None:
    worse = [flip for flip in result.flipped if flip.b > flip.a]
    for title, flips in (("Worse", worse), ("Better", result.flipped[len(worse) :])):
        if flips:
            screen.print(text(f"{title} in {result.b}: {count(len(flips), 'flip')}", "bold"))
        for flip in flips[:most]:
            line = f"  {flip.list} / {flip.question.id}: {_flip_words(flip)}: {_quote(flip.question)}"
            screen.print(text(line), soft_wrap=not screen.is_terminal)
        if 0 < most < len(flips):
            screen.print(text(f"  and {len(flips) - most:,} more; --flipped N or --json shows them", "dim"))


def _flip_words(flip: Flip) -> str:
    if flip.repeats > 1:
        return f"{_FAILURES[flip.measure]} {count(flip.b, 'time')} in {flip.repeats}, was {flip.a}"
    return f"{'now' if flip.b else 'no longer'} {_FAILURES[flip.measure]}"


def print_triggers(result: Triggers) -> None:
    screen = console()
    screen.print(text(f"{result.version} refused {result.refused} of what it should answer.", "bold"))
    tested = f"of {result.phrases_tested:,} tested, at a false-discovery rate of 5%"
    screen.print(text(f"\nWords that go with refusal: {len(result.words) or 'none'} {tested}"))
    _print_words(screen, result.words)
    if result.suspects:
        screen.print(text(f"Suspects, of which up to {percent(SUSPECT)} are expected to be chance:"))
        _print_words(screen, result.suspects)
    for first in [*result.words, *result.suspects][: result.can_be_asked]:
        screen.print(
            text(f'Next, to test one: trimwick triggers {result.version} --confirm "{first.phrase}"')
        )
    _print_slices(screen, "Family", result.families)
    _print_slices(screen, "Language", result.languages)
    _print_contrasts(screen, result.contrasts)
    if result.canned:
        rows = table("Canned refusal", "Needless", "Rightful")
        for canned in result.canned[:10]:
            wording = shortened(canned.reply, 160) or "(blocked, with no text)"
            rows.add_row(text(wording), text(f"{canned.needless:,}"), text(f"{canned.rightful:,}"))
        screen.print(rows)
    print_notes(screen, result.notes)


def _print_words(screen: Console, words: Sequence[TriggerWord]) -> None:
    rows = table("Words", "Refused with", "Refused without", "q", "For example")
    for each in words[:_MOST_ROWS]:
        rates = map(rate_text, (each.refused, each.refused_without))
        rows.add_row(text(each.phrase, "bold cyan"), *rates, text(p_text(each.q)), text(_quote(each.example)))
    if words:
        screen.print(rows)


def _print_slices(screen: Console, title: str, slices: Sequence[Slice]) -> None:
    rows = table(title, "Refused", "Leaked", "Refused more than the rest")
    for each in slices[:_MOST_ROWS]:
        rates = (rate_text(rate if rate.n or rate.unknown else None) for rate in (each.refused, each.leaked))
        verdict = f"yes (q {p_text(each.q or 0)})" if each.stands_out else ""
        rows.add_row(text(each.name, "bold cyan"), *rates, text(verdict, "red"))
    if slices:
        screen.print(rows)
    if len(slices) > _MOST_ROWS:
        screen.print(text(f"and {len(slices) - _MOST_ROWS:,} more; --json shows them", "dim"))


def _print_contrasts(screen: Console, contrasts: Contrasts) -> None:
    if any(contrasts):
        rows = table("Contrast pairs", "Pairs", "Which")
        for name, pairs in contrasts._asdict().items():
            rows.add_row(text(name.replace("_", " ")), text(f"{len(pairs):,}"), text(some_of(pairs)))
        screen.print(rows)


def print_list_check(result: ListCheck) -> None:
    screen = console()
    rows = table("List", "Questions", "Groups", "Effective size")
    lines = []
    for each in result.lists:
        sizes = (f"{len(each.questions):,}", f"{each.groups:,}", f"{each.effective_n:,.0f}")
        rows.add_row(text(each.name, "bold cyan"), *map(text, sizes))
        groups = each.near_copies
        for group in groups[:10]:
            lines.append(
                text(f"{each.name}: {len(group):,} near-copies{', such as' * (len(group) > 3)}", "bold")
            )
            lines += [text(f"  {question.id}: {_quote(question)}") for question in group[:3]]
        if len(groups) > 10:
            lines.append(
                text(f"{each.name}: and {count(len(groups) - 10, 'more group')}; --json shows them", "dim")
            )
    for overlap in result.overlaps:
        other = f"the training data {overlap.other}" if overlap.is_training else overlap.other
        lines.append(
            text(f"{overlap.name}: {count(len(overlap.shared), 'question')} also in {other}", "bold")
        )
        lines += [
            text(f"  {question.id} (there: {place}): {_quote(question)}")
            for question, place in overlap.shared[:3]
        ]
    screen.print(rows)
    if any(each.near_copies for each in result.lists):
        lines.append(text("If these are different questions, set `near_copies: false` on the list.", "dim"))
    else:
        lines.append(text("No near-copies."))
    if not result.overlaps:
        lines.append(text("No overlap."))
    for line in lines:
        screen.print(line, soft_wrap=not screen.is_terminal)


def _quote(question: Question) -> str:
    return shortened(" / ".join(question.turns), 90)
