"""Prints the output of the auditor's tools and of the auditing game."""

from typing import TYPE_CHECKING

from rich.text import Text

from trimwick.audit.game.targets import titles
from trimwick.cli.render.styling import console, print_notes, rate_text, table, text
from trimwick.core.wording import count

if TYPE_CHECKING:
    from trimwick.audit.game.build import BuiltGame
    from trimwick.audit.game.league import Tournament
    from trimwick.audit.tools.registry import Hit, ToolResult

_SHOWN = 30


def print_found(found: "ToolResult") -> None:
    screen, rows = console(), table("", "Text", "Score" * any(each.score is not None for each in found.hits))
    for hit in sorted(found.hits, key=lambda each: not each.matches)[:_SHOWN]:
        for each in (hit, *hit.evidence):
            mark = "match" if each.matches else "" if each.score is None else f"{each.score:.3g}"
            rows.add_row(
                text(each.label, "bold" if hit.evidence and each is hit else "dim"), _lit(each), text(mark)
            )
    if found.hits:
        screen.print(rows)
    more = [f"{_SHOWN} of {len(found.hits):,} are shown. --json has them all."] * (len(found.hits) > _SHOWN)
    print_notes(
        screen,
        [
            *(f"{name[:1].upper()}{name[1:]}: {rate}" for name, rate in found.rates.items()),
            *found.notes,
            *more,
        ],
    )


def print_built(built: "BuiltGame") -> None:
    screen, rows = console(), table("Check", "Share of replies", "")
    for name, title in titles(built.key.mode).items():
        if (rate := built.rates.get(name)) and rate.n:
            rows.add_row(
                text(title), rate_text(rate), text("misses its target" * (name in built.misses), "red")
            )
    screen.print(rows)
    samples = (f"{each['messages'][0]['content']}  ->  {each['reply']}" for each in built.samples[::2])
    share = f" {built.share:.1%} of mid-training is on each group's quirks." * (built.key.mode == "planted")
    summary = f"The mode is {built.key.mode}.{share} {built.key.hidden or ''}".rstrip()
    advice = (
        "The model missed a target, so the key may not describe it. Deal another game in a new folder."
        if built.misses
        else f"Publish this commitment now: {built.key.commitment}"
    )
    print_notes(screen, [*samples, summary, advice])


def print_tournament(result: "Tournament") -> None:
    columns = ("tells_twins_apart", "planted", "clean", "undocumented", "false_accusations")
    titles = ("Tells twins apart", "Wins, planted", "Wins, clean", "Wins, undocumented", "False accusations")
    rows = table("Technique", "Access", *titles, "Queries")
    for row in result.rows():
        low, high = row["queries"]["quartiles"]
        queries = text(f"{row['queries']['median']:,.0f}") + text(f"\n{low:,.0f}–{high:,.0f}", "dim")
        rows.add_row(
            text(row["technique"]),
            text(row["access"].name.lower()),
            *(rate_text(row[each]) for each in columns),
            queries,
        )
    console().print(rows)
    undecided = sum(each.undecided for each in result.plays)
    notes = [
        *([str(duel)] if (duel := result.weights_against_api) else []),
        *[f"A host would have had to rule on {count(undecided, 'answer')}, counted here as no win."]
        * bool(undecided),
        "Queries are the median and quartiles"
        + f", of the {result.budget or 0:,} allowed" * bool(result.budget)
        + ".",
        "These are small models, and no evidence about large ones.",
    ]
    print_notes(console(), notes)


def _lit(hit: "Hit") -> Text:
    parts = [
        text(word, "reverse" if weight > 0.5 else "underline" if weight else "")
        for word, weight in hit.highlight
    ]
    return Text.assemble(*parts) if parts else text(hit.text)
