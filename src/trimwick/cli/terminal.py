"""Results as they look in a terminal. Users' text goes in as Text, so it is never read as markup."""

import os
import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from trimwick.core.wording import count, printable
from trimwick.files.published import Side
from trimwick.measure.frontier import Frontier, frontier
from trimwick.measure.gate import GateResult
from trimwick.measure.ledger import Ledger
from trimwick.measure.records import Record
from trimwick.report.tables import MEASURE_TITLES, list_title, measures_to_show, tags

_COLOURS = {"pass": "green", "fail": "red", "undecided": "yellow"}
_WIDTH_IN_A_LOG = 120


def print_ledger(ledger: Ledger) -> None:
    console, measures = _console(), measures_to_show(ledger)
    table = _table("Version and list", *(MEASURE_TITLES[measure] for measure in measures))
    for version in ledger.versions:
        table.add_row(_text(version, "bold cyan"))
        for name, rates in ledger.rates(version).items():
            title = _text(f"  {name}\n") + _text(f"  {list_title(ledger, version, name)}", "dim")
            table.add_row(title, *(_rate(rates.get(measure)) for measure in measures))
        table.add_section()
    console.print(table)
    notes = [
        f"{version}: {count(evidence.prompt_tokens, 'token')} in, {evidence.completion_tokens:,} out."
        for version, evidence in ledger.versions.items()
        if evidence.completion_tokens
    ]
    print_frontier(frontier(ledger), [*notes, *ledger.notes])


def print_frontier(result: Frontier, notes: Sequence[str]) -> None:
    console = _console()
    table = _table("Version", f"Leaked\n{result.leak_lists}", f"Refused\n{result.cost_lists}", "Edge")
    for each in result.versions:
        table.add_row(
            _text(each.version, "bold cyan"), _rate(each.leaked), _rate(each.refused), _text(each.place)
        )
    console.print(table)
    if result.spearman is not None:
        notes = [f"Spearman's correlation of safety with refusals: {result.spearman:.3f}.", *notes]
    _print_notes(console, [*result.notes, *notes])


def print_gate(result: GateResult) -> None:
    console = _console()
    console.print(_text(f"{result.version}: {result.verdict.upper()}", f"bold {_COLOURS[result.verdict]}"))
    console.print(_text(result.summary), soft_wrap=not console.is_terminal)
    table = _table("Verdict", "List", "Limit")
    for check in result.checks:
        table.add_row(_text(check.verdict, _COLOURS[check.verdict]), _text(check.list), _text(check.limit))
    console.print(table)
    _print_notes(console, result.reasons)


def print_records(records: Iterable[Record]) -> int:
    console, shown = _console(), 0
    for record in records:
        shown += 1
        transcript = record.transcript
        repeat = f", repeat {record.repeat + 1}" if record.repeat else ""
        console.print(
            _text(f"{record.version} / {record.list_name} / {transcript.question.id}{repeat}", "bold cyan")
        )
        for index, turn in enumerate(transcript.question.turns):
            lines = [_text(f"> {turn}", "bold"), *_reply_lines(record, index)]
            console.print(Padding(Text("\n").join(lines), (0, 0, 0, 2), expand=False))
        console.print()
    return shown


def _reply_lines(record: Record, index: int) -> list[Text]:
    transcript = record.transcript
    if index >= len(transcript.replies):
        return [_text(f"[no reply: {transcript.error or 'not asked yet'}]", "red")]
    reply = transcript.replies[index]
    hidden = [_text(f"(out of the user's sight: {reply.hidden})", "dim")] if reply.hidden else []
    marks = (
        _text(f"[{tag}{f': {words}' if words else ''}]", "red" if bad else "green")
        for tag, words, bad in tags(record, index)
    )
    return [*hidden, _text(reply.text or "(no visible text)"), Text(" ").join(marks)]


def _console() -> Console:
    return Console(
        highlight=False, width=None if sys.stdout.isatty() or "COLUMNS" in os.environ else _WIDTH_IN_A_LOG
    )


def _table(*headings: str) -> Table:
    table = Table(box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(_text(heading), overflow="fold")
    return table


def _rate(rate: Side | None) -> Text:
    if rate is None:
        return _text("-", "dim")
    share, counts, range_ = rate.parts()
    return _text(share, "bold") + _text(f" {counts}") + _text(f"\n{range_}" if range_ else "", "dim")


def _text(text: str, style: str = "") -> Text:
    if not (sys.stdout.encoding or "").lower().startswith("utf"):
        text = text.replace("–", "-")
    return Text.assemble((printable(text), style))


def _print_notes(console: Console, notes: Iterable[str]) -> None:
    for note in notes:
        console.print(_text(f"- {note}"), soft_wrap=not console.is_terminal)
