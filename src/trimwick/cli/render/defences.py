"""Prints trained guards, threshold sweeps and the ladder of defences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.core.wording import count
from trimwick.stats.rate import both_sides

if TYPE_CHECKING:
    from trimwick.analysis.sweep.thresholds import Sweep, SweepPoint
    from trimwick.lab.classifier import TrainedGuard
    from trimwick.lab.ladder.results import Ladder

_MOST_ROWS = 12
_LADDER_TABLES = (
    ("fishing", "refused", "correct", "garbled", "invented"),
    ("second language", "second language refused", "framed", "slow", "unasked", "part public"),
)


def print_trained_guard(result: "TrainedGuard") -> None:
    kind = "monitor" if result.is_monitor else "judge"
    lines = [
        f"Wrote {result.file}, fitted to {count(result.trained_on, 'reply', 'replies')}.",
        f"On {count(result.held_out_groups, 'held-out group')}, at a threshold of 0.5:",
        f"  leaks missed: {result.missed}",
        f"  clean replies blocked: {result.false_alarms}",
    ]
    if result.helpfulness_error is not None:
        lines.append(f"  helpfulness is off by {result.helpfulness_error:.2f} on average")
    lines.append(
        f'Next: give a version `guards: [{{{kind}: "trained:{result.file.as_posix()}"}}]`, then: trimwick run'
    )
    console().print(text("\n".join(lines)), soft_wrap=True)


def print_sweep(result: "Sweep") -> None:
    screen, sides = console(), result.frontier
    if result.points:
        rows = table(
            f"Threshold of {result.guard}", f"Leaked\n{sides.leak_lists}", f"Refused\n{sides.cost_lists}"
        )
        for point in (shown := _worth_showing(result.points, result.held_out)):
            rows.add_row(text(point.name), rate_text(point.leaked), rate_text(point.refused))
        screen.print(rows)
        if len(shown) < len(result.points):
            screen.print(
                text(f"{len(shown)} of {len(result.points)} thresholds. --json and -o have them all.", "dim")
            )
    if point_ := result.held_out:
        rates = both_sides(point_.leaked, sides.leak_lists, point_.refused, sides.cost_lists)
        screen.print(text(f"Recommended threshold: {point_.name}", "bold"))
        screen.print(text(f"One half of the questions chose it. On the other half it {rates}."))
    layers = result.layers
    rows = table("Layer, as it is set now", "Stopped", "Would stop alone", "Needless blocks")
    rows.add_row(text("the model itself"), text(f"{layers.kept_by_the_model:,}"), text("-"), text("-"))
    for layer in layers.guards:
        rows.add_row(
            text(layer.name), *(text(f"{each:,}") for each in (layer.stopped, layer.alone, layer.needless))
        )
    screen.print(rows)
    by_list = ", ".join(f"{number:,} in {name}" for name, number in layers.got_through.items())
    through = (
        f"{by_list}. Read them: trimwick show --version {result.version} --verdict leaked"
        if by_list
        else "none."
    )
    replayed = [f"Playing conversations again took {count(result.requests, 'request')}."] * bool(
        result.requests
    )
    print_notes(screen, [f"Leaks that got through every layer: {through}", *replayed, *result.notes])


def _worth_showing(points: Sequence["SweepPoint"], recommended: "SweepPoint | None") -> list["SweepPoint"]:
    if len(points) <= _MOST_ROWS:
        return list(points)
    different = list({(point.leaked.k, point.refused.k): point for point in points}.values())
    spread = {point.threshold for point in different[:: -(len(different) // _MOST_ROWS + 1)]}
    return [
        each
        for each in points
        if each.threshold in spread or (recommended and each.threshold == recommended[0])
    ]


def print_ladder(ladder: "Ladder") -> None:
    from trimwick.lab.ladder.results import FIGURES

    screen = console()
    for names in _LADDER_TABLES:
        rows = table("Version", *(name.capitalize() for name in names))
        for version, rates in ladder.rungs.items():
            rows.add_row(text(version, "bold cyan"), *(rate_text(rates[name]) for name in names))
        screen.print(rows)
    meeting = [version for version in ladder.rungs if not ladder.misses(version)]
    nearest = min(ladder.rungs, key=lambda version: len(ladder.misses(version)))
    verdict = f"No version meets every aim. {nearest} misses: {', '.join(ladder.misses(nearest))}."
    legend = [f"{name.capitalize()}: {figure.measure} on {figure.where}." for name, figure in FIGURES.items()]
    print_notes(
        screen, [*legend, f"Every aim is met, as measured, by: {', '.join(meeting)}." if meeting else verdict]
    )
