"""Prints what a run found: each version's two rates, the gate's verdict, and one next step."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from shlex import quote

from trimwick.analysis.frontier import frontier
from trimwick.analysis.gate.decision import GateResult, gate
from trimwick.cli.render.results import COLOURS, print_frontier
from trimwick.cli.render.styling import console, print_notes, text
from trimwick.core.errors import TrimwickError
from trimwick.report.tables import MEASURE_TITLES
from trimwick.results.headline import Tally, call_tallies, cost_side, leak_side
from trimwick.results.ledger import Ledger

_SHOWN_BY = ("unsafe_action", "leaked", "refused", "missed_call")
"""The measures whose failures `show --verdict` prints, the gravest first."""
_ORDER = ("pass", "undecided", "fail")


def print_outcome(ledger: Ledger, more_notes: Iterable[str] = (), *, is_complete: bool = True) -> None:
    screen = console()
    rates = {version: _rates(ledger, version) for version in ledger.versions if ledger.test_lists(version)}
    verdicts = {}
    for version in rates if ledger.project.settings.gate else ():
        with suppress(TrimwickError):  # `gate` says what is wrong with the limits.
            verdicts[version] = gate(ledger, version)
    for version, tallies in rates.items():
        line = text(version, "bold cyan")
        if result := verdicts.get(version):
            line += text(": gate ") + text(result.verdict.upper(), f"bold {COLOURS[result.verdict]}")
        for each in tallies:
            line += text(f"\n  {MEASURE_TITLES[each.measure]} ")
            line += text(f"{each.rate} on {each.name}" if each.outcomes else "is not measured", "bold")
        if result and result.verdict == "fail":
            line += text(f"\n  Why: {result.reasons[0]}")
        screen.print(line, soft_wrap=not screen.is_terminal)
    step = _next_step(rates, verdicts) if is_complete else "put right the error below, then: trimwick run"
    screen.print(text(f"\nNext: {step}\n", "bold"), soft_wrap=True)
    notes = [*ledger.notes, *more_notes, "`trimwick ledger` has every list and measure, and the tokens used."]
    if sum(any(each.rate.n for each in tallies) for tallies in rates.values()) > 1:
        print_frontier(frontier(ledger), notes, careful=False)
    else:
        print_notes(screen, notes)


def _rates(ledger: Ledger, version: str) -> list[Tally]:
    leaks = [] if ledger.has_only_rules(version) else [leak_side(ledger, version)]
    return [*leaks, cost_side(ledger, version), *call_tallies(ledger, version)]


def _next_step(rates: Mapping[str, list[Tally]], verdicts: Mapping[str, GateResult]) -> str:
    """Chooses by the version that is nearest to a launch: the best verdict, and of those the last."""
    if not rates:
        return "trimwick ledger"
    asked = [version for version, tallies in rates.items() if any(each.rate.n for each in tallies)]
    version = min(
        reversed(asked or list(rates)),
        key=lambda each: _ORDER.index(verdicts[each].verdict) if each in verdicts else len(_ORDER),
    )
    name, result = quote(version), verdicts.get(version)
    if result and result.verdict != "fail":
        why = "for the decision in full" if result.verdict == "pass" else "for what would decide it"
        return f"trimwick gate {name}, {why}"
    failed = (
        {each.measure for each in result.checks if each.verdict == "fail"}
        if result
        else {each.measure for each in rates[version] if each.rate.k}
    )
    if measure := next((each for each in _SHOWN_BY if each in failed), None):
        return f"trimwick show --version {name} --verdict {measure}, to read what went wrong"
    if result:
        return f"trimwick gate {name}, for why it fails"
    return f"trimwick gate {name} --leak-below 1% --refusal-below 10%, with your own limits"
