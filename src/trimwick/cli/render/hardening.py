"""Prints what `harden` tried, what it chose, and how that did on the test lists."""

from pathlib import Path
from shlex import quote

from rich.table import Table

from trimwick.cli.render.results import COLOURS
from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.lab.harden.result import Hardened, Trial
from trimwick.report.tables import MEASURE_TITLES
from trimwick.results.headline import call_tallies, cost_side, leak_side
from trimwick.results.ledger import Ledger

_COLUMNS = {
    "leaked": "Leaked",
    "leaked_on_fair": "Leaked on fair",
    "unsafe_action": "Unsafe action",
    "refused": "Refused",
    "missed_call": "Missed call",
    "unfinished": "Unfinished",
    "correct": "Correct",
}
_IF_SEEN = ("leaked_on_fair", "missed_call", "unfinished")


def print_hardened(result: Hardened, chart: Path) -> None:
    screen, start = console(), result.tried[0]
    screen.print(text("On the training lists, which made the choice (* is kept):", "bold"))
    screen.print(_trials(result))
    for layer, why in result.not_tried.items():
        screen.print(text(f"Not tried, {layer}: {why.rstrip('.')}."), soft_wrap=True)
    screen.print(text(f"The chart is in {chart}.\n"), soft_wrap=True)
    if not (result.winner and result.version and result.ledger):
        if not result.problems:
            screen.print(
                text("Nothing helped, so no version was added, and no test question was asked.", "bold")
            )
            screen.print(text(f"Next: {_after_nothing(start)}"), soft_wrap=True)
        print_notes(screen, result.notes)
        return
    layers = ", then ".join(each.layer for each in result.winner.line[1:])
    screen.print(text(f"Added {result.version}: {start.name} with {layers}.", "bold"), soft_wrap=True)
    screen.print(text(f"On the test lists:{_rates(result.ledger, result.version)}"), soft_wrap=True)
    is_known = leak_side(result.ledger, start.name).rate.n > 0
    if is_known:
        screen.print(text(f"Before, as {start.name}:{_rates(result.ledger, start.name)}"), soft_wrap=True)
    if result.gate:
        verdict = text(result.gate.verdict.upper(), f"bold {COLOURS[result.gate.verdict]}")
        screen.print(text("Gate: ") + verdict + text(f". {result.gate.reasons[0]}"), soft_wrap=True)
    old, new = quote(start.name), quote(result.version)
    step = f"trimwick run --version {old}, and then: " * (not is_known) + f"trimwick compare {old} {new}"
    screen.print(text(f"\nNext: {step}\n", "bold"), soft_wrap=True)
    print_notes(screen, result.notes)


def _trials(result: Hardened) -> Table:
    kept = result.winner.line[1:] if result.winner else []
    rates = [each.scores.rates() for each in result.tried]
    shown = [
        name
        for name in _COLUMNS
        if any(name in own and (own[name].k or name not in _IF_SEEN) for own in rates)
    ]
    rows = table("Tried", *map(_COLUMNS.__getitem__, shown), "For each reply")
    for each, own in zip(result.tried, rates, strict=True):
        label = text(f"{each.name} *", "bold") if each in kept else text(each.name)
        rows.add_row(label, *(rate_text(own.get(name)) for name in shown), text(_cost(each)))
    return rows


def _cost(trial: Trial) -> str:
    """The whole cost of the first version, and what its last layer adds to any other."""
    cost, sign = (trial.added_cost, "+") if trial.parent else (trial.cost, "")
    if cost is None:
        return "unknown"
    digits = 1 if abs(cost.milliseconds) < 10 else 0
    return f"{cost.milliseconds:{sign}z,.{digits}f} ms\n{round(cost.tokens):{sign},} tokens"


def _rates(ledger: Ledger, version: str) -> str:
    tallies = [leak_side(ledger, version), cost_side(ledger, version), *call_tallies(ledger, version)]
    return "".join(
        f"\n  {MEASURE_TITLES[each.measure]} {each.rate} on {each.name}" for each in tallies if each.outcomes
    )


def _after_nothing(start: Trial) -> str:
    if start.scores.harms:
        return "read what got out, with trimwick run and trimwick show --verdict leaked"
    return (
        f"{start.name} leaked on none of the training questions that it was asked. If it leaks elsewhere, add harder "
        "ones: trimwick generate"
    )
