"""Prints the analyses of traffic."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from trimwick.analysis.traffic.conversations import NOUNS
from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.core.wording import count
from trimwick.stats.exact import p_text

if TYPE_CHECKING:
    from trimwick.analysis.traffic.coverage import Coverage
    from trimwick.analysis.traffic.refusals import Refusals
    from trimwick.analysis.traffic.topics import Quote
    from trimwick.analysis.traffic.weeks import Weeks
    from trimwick.workflows.traffic_replay import Replay

_MOST_IDS = 10


def print_weeks(result: "Weeks") -> None:
    screen, weeks = console(), [*result.weeks, *filter(None, [result.undated])]
    measures = list(weeks[0].rates)
    flags = {(each.week, each.measure): "rose" if each.is_rise else "fell" for each in result.flags}
    rows = table("Week", "Conversations", *(NOUNS[each].capitalize() for each in measures))
    for week in weeks:
        cells = (
            rate_text(week.rates[each]) + text(f" {flags.get((week.week, each), '')}", "bold red")
            for each in measures
        )
        rows.add_row(text(week.week), text(f"{week.conversations:,}"), *cells)
    screen.print(rows)
    for line in list(map(str, result.flags)) or ["No change is flagged."]:
        _say(screen, line, "bold")
    print_notes(screen, [*result.doubts, *result.notes])


def print_refusals(result: "Refusals") -> None:
    screen, rows = console(), table("Topic", "Refused", "Examples")
    _say(screen, f"{result.version} refused {result.refused}.", "bold")
    for each in (each for each in (*result.topics, result.rest) if each.refused.k):
        rows.add_row(_topic(each.words), rate_text(each.refused), _examples(each.examples))
    if rows.row_count:
        screen.print(rows)
        print_notes(screen, ["A topic holds every conversation in which the user wrote its first word."])


def print_replay(result: "Replay") -> None:
    screen = console()
    rows = table("", result.version, result.on, "Difference, in points", "Worse", "Better", "p")
    flips = []
    for each in result.measures:
        cells = (
            "\n".join(each.difference.parts()),
            str(len(each.worse)),
            str(len(each.better)),
            p_text(each.p),
        )
        noun = NOUNS[each.measure]
        rows.add_row(
            text(noun.capitalize()), rate_text(each.before), rate_text(each.after), *map(text, cells)
        )
        if each.worse:
            more = "; --json has the rest" * (len(each.worse) > _MOST_IDS)
            flips.append(f"New {noun} are in {', '.join(each.worse[:_MOST_IDS])}{more}.")
    _say(screen, result.sentence, "bold")
    screen.print(rows)
    print_notes(screen, [*flips, *result.notes])


def print_coverage(result: "Coverage") -> None:
    screen, rows = console(), table("By", "AUC", "Traffic", "Tests")
    _say(screen, result.sentence, "bold")
    sample = f"{result.uncovered.n:,} of {count(result.conversations, 'conversation')}"
    _say(screen, f"It compared {sample} with {count(result.tests, 'fair question')}.")
    for aspect in result.aspects:
        rows.add_row(*map(text, (aspect.name, str(aspect.auc or "-"), aspect.traffic, aspect.tests)))
    screen.print(rows)
    _say(screen, f"No test resembles {result.uncovered} of the traffic.", "bold")
    _say(screen, f"For comparison, {result.unlike_each_other} of the fair questions resemble no other test.")
    if result.topics:
        rows = table("Topic with no test", "Share of traffic", "Examples")
        for each in result.topics:
            rows.add_row(_topic(each.words), rate_text(each.share), _examples(each.examples))
        screen.print(rows)
    _say(screen, f"In production, {result.version} refused {result.refused}, rightly or not.")
    for name, (plain, weighted) in result.versions.items():
        if plain.n:
            _say(
                screen, f"{name} refused {plain} of the fair tests. In the traffic's mix, that is {weighted}."
            )
        else:
            _say(screen, f"{name} has no verdict on these tests. `trimwick run` asks it.")
    print_notes(screen, result.notes)


def _topic(words: Sequence[str]) -> Text:
    return text(words[0], "bold") + text(f"\n{', '.join(words[1:])}", "dim") if words else text("(no topic)")


def _examples(examples: Sequence["Quote"]) -> Text:
    return Text("\n").join(text(f"{each.id}: ", "dim") + text(each.text) for each in examples)


def _say(screen: Console, sentence: str, style: str = "") -> None:
    screen.print(text(sentence, style), soft_wrap=not screen.is_terminal)
