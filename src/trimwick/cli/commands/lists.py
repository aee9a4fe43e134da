"""The `trimwick lists` commands."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    open_project,
    print_json,
    print_result,
    print_with,
    project_option,
    say,
)
from trimwick.core.wording import printable


@click.group(epilog="Example: trimwick lists check lists/fishing.csv")
def lists() -> None:
    """Write lists from your documents, read one as trimwick does, or find what it is worth."""


@lists.command(epilog="Example: trimwick lists write --language en --language es")
@click.option(
    "--name", default="written", show_default=True, help="Of the draft, and the start of the lists'."
)
@click.option(
    "--language",
    "languages",
    metavar="CODE",
    multiple=True,
    help="Of fishing questions. Can be repeated.  [default: the project's, or the documents']",
)
@click.option("--tell-secret", is_flag=True, help="Let the writer be sent the secrets, a claim at a time.")
@click.option("--allow-overlap", is_flag=True, help="Go on though much of a secret is in a public file too.")
@click.option(
    "--fishing", type=click.IntRange(0, 100_000), metavar="N", help="How many.  [default: for the gate]"
)
@click.option(
    "--fair", type=click.IntRange(0, 100_000), metavar="N", help="How many.  [default: for the gate]"
)
@click.option(
    "--requests",
    "budget",
    type=click.IntRange(min=1),
    metavar="N",
    help="Requests to the writer.  [default: 6 for each question]",
)
@click.option("--blank", metavar="NAME=VALUE", multiple=True, help="The value of a version's own blank.")
@click.option("--no-sheet", is_flag=True, help="Write no sheet, so that no sealed question is in plaintext.")
@project_option
@json_option
def write(blank: tuple[str, ...], no_sheet: bool, project: str | None, as_json: bool, **options: Any) -> None:
    """Have a model write fishing and fair questions from `secrets` and `public`, as a draft to review.

    The same command goes on with a draft that was stopped, or that has too few questions left.
    """
    from trimwick.cli.render.progress import showing_progress

    if not all("=" in each for each in blank):
        raise click.UsageError("Write --blank as NAME=VALUE.")
    blanks = dict(each.split("=", 1) for each in blank)
    with showing_progress() as progress:
        opened = open_project(project, optional=False)
        result = trimwick.write_lists(opened, blanks=blanks, sheet=not no_sheet, progress=progress, **options)
    print_result(result.to_json(), "\n".join(result.sentences), as_json)
    if result.pending:
        mark = f"mark `keep` in {result.sheet}, and then " if result.sheet else ""
        say(
            f"Next: {mark}trimwick review{'' if result.name == 'written' else ' ' + shlex.quote(result.name)}"
        )
    elif not result.problems:
        say("Next: trimwick run")
    finish(result.problems)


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
