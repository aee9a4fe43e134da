"""The `trimwick review` command."""

import click

import trimwick
from trimwick.cli.common import json_option, open_project, print_result, project_option


@click.command(epilog="Example: trimwick review round-1")
@click.argument("name")
@project_option
@json_option
def review(name: str, project: str | None, as_json: bool) -> None:
    """Keep, edit or drop each question of a draft. Those kept then join the project as sealed lists."""
    from trimwick.cli.prompting import ask_for_decisions

    draft = trimwick.review(open_project(project, optional=False), name)
    ask_for_decisions(draft)
    lists = [] if draft.pending else draft.admit()
    added = f"Added: {', '.join(lists)}.\nNext: trimwick run" if lists else "None was kept."
    words = f"{len(draft.pending):,} are left. The same command goes on." if draft.pending else added
    print_result({"pending": len(draft.pending), "lists": lists}, words, as_json)
