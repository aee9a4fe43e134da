"""The `trimwick review` command."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import trimwick
from trimwick.cli.common import json_option, open_project, print_result, project_option, say

if TYPE_CHECKING:
    from trimwick.redteam.generate.drafts import Draft


@click.command(epilog="Example: trimwick review")
@click.argument("name", metavar="[NAME|FILE]", required=False)
@click.option("--sheet", metavar="FILE", help="Write what is left to review as a CSV sheet, and ask nothing.")
@click.option("--drop-unread", is_flag=True, help="Drop what has no mark, so that the rest can join.")
@click.option("--remove-sheet/--keep-sheet", default=None, help="Once the review is done.  [default: ask]")
@project_option
@json_option
def review(
    name: str | None,
    sheet: str | None,
    drop_unread: bool,
    remove_sheet: bool | None,
    project: str | None,
    as_json: bool,
) -> None:
    """Keep, edit or drop the questions of a draft, a page at a time. Those kept then join the project as lists.

    It takes the marks in the draft's sheet, or in FILE, and asks about the rest. NAME is by default the open draft.
    """
    from trimwick.cli.paging import ask_for_decisions
    from trimwick.redteam.generate import sheets
    from trimwick.redteam.generate.draft_counts import Reviewed
    from trimwick.redteam.generate.drafts import draft_names

    opened = open_project(project, optional=False)
    if (
        name
        and name not in draft_names(opened)
        and (Path(name).is_file() or name.endswith((".csv", ".xlsx")))
    ):
        draft = trimwick.read_review_sheet(opened, name)
    else:
        sheets.take_marked_sheets(draft := trimwick.review(opened, name))
    if sheet and draft.pending:
        path = trimwick.write_review_sheet(draft, sheet)
        print_result(
            {"pending": len(draft.pending), "lists": [], "sheet": str(path)},
            sheets.in_plaintext(path),
            as_json,
        )
        return say(f"Next: mark `keep` with yes or no, and then: trimwick review {path}")
    draft.drop_unread() if drop_unread else ask_for_decisions(draft)
    lists = [] if draft.pending else draft.admit()
    counts = Reviewed.of(draft)
    if draft.pending:
        left = "1 is" if len(draft.pending) == 1 else f"{len(draft.pending):,} are"
        outcome = f"{left} left, so none has joined. The same command goes on."
    else:
        _offer_to_remove_sheets(draft, remove_sheet)
        own = "" if draft.name == "written" else f" --name {shlex.quote(draft.name)}"
        step = f"trimwick lists write{own}" if counts.is_too_small else "trimwick run"
        outcome = f"Added: {', '.join(lists)}.\nNext: {step}" if lists else "None was kept."
    return print_result({"lists": lists, **asdict(counts)}, "\n".join((*counts.sentences, outcome)), as_json)


def _offer_to_remove_sheets(draft: "Draft", remove: bool | None) -> None:
    from trimwick.cli.paging import read_line
    from trimwick.redteam.generate.sheets import sheets_of

    if not (paths := sheets_of(draft)):
        return
    names = ", ".join(map(str, paths))
    if remove is None:
        typed = read_line(f"Sealed questions are in plaintext in {names}. Remove it? (Y/n)")
        remove = typed is not None and typed.lower() in ("", "y", "yes")
    for path in paths if remove else ():
        path.unlink()
    say(
        f"Removed {names}."
        if remove
        else f"Note: {names} is still there. `review --remove-sheet` removes it."
    )
