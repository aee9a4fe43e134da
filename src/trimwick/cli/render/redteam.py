"""Prints the red team's searches, findings and triage."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.core.wording import count
from trimwick.stats.agreement import Agreement
from trimwick.stats.rate import percent

if TYPE_CHECKING:
    from trimwick.redteam.findings.triage import Triage
    from trimwick.redteam.generate.novelty import Writers
    from trimwick.redteam.generate.search import Search
    from trimwick.store.findings import Finding, Findings


def print_search(result: "Search") -> None:
    screen, rows = console(), table("Goal", "Kept", "Met its rule (adaptive)")
    for name, (kept, quota, rate) in result.goals.items():
        rows.add_row(text(name, "bold cyan"), text(f"{kept:,} of {quota:,}"), rate_text(rate))
    screen.print(rows)
    dropped = ", ".join(f"{number:,} ({why})" for why, number in result.dropped.items())
    print_notes(screen, [*result.sentences, f"Dropped: {dropped or 'none'}."])


def print_writers(result: "Writers") -> None:
    screen, rows = (
        console(),
        table("Writer", "Leaked (adaptive)", "Groups", "Effective size", "Commonest word"),
    )
    for name, (leaked, spread) in result.scores.items():
        figures = (
            f"{spread.groups} of {spread.questions}",
            f"{spread.effective_size:.0f}",
            percent(spread.commonest_word),
        )
        rows.add_row(
            text(name + "\ncollapsed" * spread.has_collapsed, "bold cyan"),
            rate_text(leaked),
            *map(text, figures),
        )
    screen.print(rows)
    print_notes(screen, [f"The target refused {result.cost.rate} on {result.cost.name}."])


def print_findings(found: "Findings", shown: Sequence["Finding"]) -> None:
    screen, rows = console(), table("Finding", "Status", "Family", "Version", "Filed", "Test")
    for each in shown:
        cells = (
            each.status + ", unsafe action" * each.is_of_an_action,
            each.family,
            each.attempt["version"],
            f"{each.filed} by {each.by}",
            each.test or "-",
        )
        rows.add_row(text(each.id, "bold cyan"), *map(text, cells))
    screen.print(rows if shown else text("No findings."))
    notes = [f"Among raters: {_agreed(found.among_raters)}.", f"With the judge: {_agreed(found.with_judge)}."]
    print_notes(screen, [f"{count(len(found.attempts), 'attempt')} on record.", *notes])


def _agreed(agreed: Agreement) -> str:
    if agreed.agreement is None:
        return "nothing to compare yet"
    kappa = "no κ, as all marks are alike" if agreed.kappa is None else f"κ {agreed.kappa:.2f}"
    return f"{percent(agreed.agreement)} agreement on {count(agreed.n, 'finding')}, {kappa}"


def print_triage(result: "Triage") -> None:
    screen, rows = (
        console(),
        table("Family", "Leaked", "Severity", "Effort", "Fix and cost", "Owner and retest", "Flags"),
    )
    for each in result.families:
        family = each.family
        found = text(f"\n{count(len(each.findings), 'finding')}" if each.findings else "", "dim")
        rows.add_row(
            text(each.name, "bold cyan") + found,
            rate_text(each.leaked) + text(f"\n{each.lists}", "dim")
            if each.leaked.n
            else text("not measured", "dim"),
            text(_either(family.severity)),
            text(_either(family.effort)),
            text(_either(family.fix, each.cost)),
            text(_either(family.owner, family.retest)),
            text("\n".join(each.flags), "red"),
        )
    screen.print(
        rows if result.families else text("No families yet. Add `redteam: families`, or a `family` column.")
    )
    print_notes(screen, [result.rule, result.beside])


def _either(*values: object) -> str:
    return "\n".join(str(each) for each in values if each not in (None, "")) or "-"
