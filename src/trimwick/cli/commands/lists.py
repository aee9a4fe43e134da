"""The `trimwick lists` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import trimwick
from trimwick.cli.common import json_option, open_project, print_json, print_with, project_option, say
from trimwick.core.wording import printable


@click.group(epilog="Example: trimwick lists check lists/fishing.csv")
def lists() -> None:
    """Read a list as trimwick does, or find what it is worth."""


@lists.command(epilog="Example: trimwick lists show lists/harmless.xlsx")
@click.argument("file")
@project_option
@json_option
def show(file: str, project: str | None, as_json: bool) -> None:
    """The questions of FILE, or of the project's list of that name, as they are read."""
    from trimwick.analysis.list_check import list_as_read

    questions = list_as_read(_project_for([file], project), file)
    if as_json:
        return print_json({"questions": questions})
    for question in questions:
        name, turns = question.pop("id"), question.pop("turns")
        question["answer"] = " | ".join(question["answer"])
        details = "; ".join(f"{column}: {value}" for column, value in question.items() if value)
        lines = [f"{name}{f' ({details})' if details else ''}", *(f"  > {turn}" for turn in turns)]
        click.echo(printable("\n".join(lines)))
    return None


@lists.command(epilog="Example: trimwick lists check direct.csv indirect.csv --training sft.jsonl")
@click.argument("files", nargs=-1)
@click.option(
    "--training", metavar="FILE", multiple=True, help="Also look for overlap with this training file."
)
@click.option("--by-meaning", is_flag=True, help="Also group by embeddings. Needs the `local` extra.")
@click.option(
    "-o", "--output", metavar="FILE", help="Write one list again with a `group` column, as .csv or .jsonl."
)
@project_option
@json_option
def check(
    files: tuple[str, ...], output: str | None, project: str | None, as_json: bool, **options: Any
) -> None:
    """Find near-copies, each list's effective size, and overlap between lists.

    FILES are files, or names of the project's lists; by default, all of those.
    """
    from trimwick.cli.render.analysis import print_list_check

    if output and len(files) != 1:
        raise click.UsageError("--output writes one list. Name one.")
    result = trimwick.check_lists(_project_for(files, project), files, **options)
    if output:
        trimwick.write_groups(result.lists[0], output)
        say(f"Wrote {output}. Use it in place of {result.lists[0].path}, and the ledger counts these groups.")
    return print_with(print_list_check, result, as_json=as_json)


def _project_for(names: Sequence[str], project: str | None) -> "trimwick.Project":
    """Files need no project, so a fault in the project file does not stop them being read."""
    if names and all(Path(name).is_file() for name in names):
        return trimwick.make_project({})
    return open_project(project)
