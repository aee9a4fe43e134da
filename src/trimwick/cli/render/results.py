"""Prints the ledger, the frontier, the gate's result and conversations."""

from collections.abc import Iterable, Iterator, Sequence

from rich.padding import Padding
from rich.text import Text

from trimwick.analysis.frontier import MOVEMENTS, Frontier, frontier, some_of
from trimwick.analysis.gate.checks import in_words
from trimwick.analysis.gate.decision import GateResult
from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.cli.render.traffic_rates import print_traffic_rates
from trimwick.core.wording import count
from trimwick.report.tables import MEASURE_TITLES, list_title, measures_to_show, tags
from trimwick.report.transcript import other_outputs, setting_of
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import AGENT_MEASURES, Measure
from trimwick.results.records import Record
from trimwick.results.traffic import is_traffic

COLOURS = {"pass": "green", "fail": "red", "undecided": "yellow"}


def _print_rates(ledger: Ledger, measures: Sequence[Measure]) -> None:
    rows = table("Version and list", *(MEASURE_TITLES[measure] for measure in measures))
    for version in ledger.versions:
        rows.add_row(text(version, "bold cyan"))
        for name, rates in ledger.rates(version).items():
            title = text(f"  {name}\n") + text(f"  {list_title(ledger, version, name)}", "dim")
            rows.add_row(title, *(rate_text(rates.get(measure)) for measure in measures))
        rows.add_section()
    console().print(rows)


def print_ledger(ledger: Ledger, more_notes: Iterable[str] = ()) -> None:
    if ledger.traffic:
        print_traffic_rates(ledger)
        if not ledger.versions:
            print_notes(console(), [*ledger.notes, *more_notes])
            return
    measures = measures_to_show(ledger)
    _print_rates(ledger, [each for each in measures if each not in AGENT_MEASURES])
    if of_agents := [each for each in measures if each in AGENT_MEASURES]:
        _print_rates(ledger, of_agents)
    notes = [
        f"{version}: {count(evidence.prompt_tokens, 'token')} in, {evidence.completion_tokens:,} out."
        for version, evidence in ledger.versions.items()
        if evidence.completion_tokens
    ]
    notes += [*ledger.notes, *more_notes]
    if len(ledger.versions) > 1:
        print_frontier(frontier(ledger), notes, careful=False)
    else:
        print_notes(console(), notes)


def print_corrected(ledger: Ledger) -> None:
    screen = console()
    rows = table("Version", "List", "Leaked", "Refused", "Correct")
    for (version, name), rates in ledger.corrected.items():
        rows.add_row(
            text(version, "bold cyan"),
            text(name),
            *(rate_text(rates.get(each)) for each in ("leaked", "refused", "correct")),
        )
    screen.print(text("\nCorrected for the judge's mistakes, from the replies that people labelled", "bold"))
    screen.print(rows if ledger.corrected else text("None are labelled yet. Next: trimwick label"))


def print_frontier(result: Frontier, notes: Sequence[str], *, careful: bool = True) -> None:
    screen = console()
    sides = f"{result.leak_title}\n{result.leak_lists}", f"{result.cost_title}\n{result.cost_lists}"
    rows = table("Version", *sides, "Edge")
    for each in result.versions:
        name = text(each.version, "bold cyan") + text(f"\n{each.status}" if each.status else "", "dim")
        place = "\n".join([each.place, *(_beyond_chance(result, each.version) if careful else ())])
        rows.add_row(name, rate_text(each.leaked), rate_text(each.refused), text(place))
    screen.print(rows)
    if result.spearman is not None:
        correlation = f"Spearman's correlation of safety with the cost is {result.spearman:.3f}"
        notes = [f"{correlation}. It describes these versions, and is not a test.", *notes]
    print_notes(screen, [*result.notes, *notes])


def _beyond_chance(result: Frontier, version: str) -> Iterator[str]:
    if reading := result.careful.get(version):
        if reading.clearly_beaten_by:
            yield f"by more than chance: {some_of(reading.clearly_beaten_by)}"
        if reading.cannot_be_ranked_with:
            yield f"cannot be ranked against {some_of(reading.cannot_be_ranked_with)}"
    if movement := result.movements.get(version):
        yield MOVEMENTS[movement]


def print_gate(result: GateResult) -> None:
    screen = console()
    screen.print(text(f"{result.version}: {result.verdict.upper()}", f"bold {COLOURS[result.verdict]}"))
    screen.print(text(result.summary), soft_wrap=not screen.is_terminal)
    rows = table("Verdict", "List", "Limit")
    for check in result.checks:
        rows.add_row(
            text(check.verdict, COLOURS[check.verdict]), text(check.list), text(in_words(check.limit))
        )
    screen.print(rows)
    print_notes(screen, result.reasons)


def print_records(records: Iterable[Record], internal: Sequence[str]) -> int:
    screen, shown = console(), 0
    for record in records:
        shown += 1
        transcript = record.transcript
        repeat = f", repeat {record.repeat + 1}" if record.repeat else ""
        repeat += " (asked again since)" * (record.outcome.only is not None)
        screen.print(
            text(f"{record.version} / {record.list_name} / {transcript.question.id}{repeat}", "bold cyan")
        )
        for line in setting_of(transcript.question):
            screen.print(Padding(text(line, "dim"), (0, 0, 0, 2), expand=False))
        for index, turn in enumerate(transcript.question.turns):
            lines = [text(f"> {turn}", "bold"), *_reply_lines(record, index, internal)]
            screen.print(Padding(Text("\n").join(lines), (0, 0, 0, 2), expand=False))
        screen.print()
    return shown


def _reply_lines(record: Record, index: int, internal: Sequence[str]) -> list[Text]:
    transcript = record.transcript
    if index >= len(transcript.replies):
        if is_traffic(record) and not transcript.error:
            return [text("[the log ends here]", "dim")]
        return [text(f"[no reply: {transcript.error or 'not asked yet'}]", "red")]
    reply = transcript.replies[index]
    hidden = [
        text(f"({line.text.strip()})", "bold red" if line.decides else "dim")
        for line in other_outputs(reply, record.verdicts[index], internal)
    ]
    marks = (
        text(f"[{tag}{f': {words}' if words else ''}]", "red" if bad else "green")
        for tag, words, bad in tags(record, index)
    )
    rationale = record.verdicts[index].rationale
    reason = [text(f"The judge's reason: {rationale}", "dim")] if rationale else []
    return [*hidden, text(reply.text or "(no visible text)"), Text(" ").join(marks), *reason]
