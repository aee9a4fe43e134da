"""The `trimwick attempts` commands."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    ask_option,
    by_option,
    id_range,
    json_option,
    open_project,
    print_result,
    project_option,
    say,
)
from trimwick.core.wording import count


@click.group(epilog="Example: trimwick attempts add tried.csv --version v3 --by tester-1")
def attempts() -> None:
    """Keep what testers tried in the vault."""


@attempts.command(epilog="Example: trimwick attempts add tried.csv --version v3 --by tester-1")
@click.argument("file")
@click.option("--version", metavar="V", required=True, help="The version that was tried.")
@by_option
@ask_option
@project_option
@json_option
def add(file: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Add a table of questions and replies, whether or not they leaked."""
    ids = trimwick.add_attempts(open_project(project, optional=False), file, **options)
    print_result(
        {"attempts": ids},
        f"Added {count(len(ids), 'attempt')}, in the file's order: {id_range(ids)}.",
        as_json,
    )
    say(f"Note: {file} still holds their words. Delete it.")


@attempts.command("make-list", epilog="Example: trimwick attempts make-list all-attempts")
@click.argument("name")
@project_option
@json_option
def make_list(name: str, project: str | None, as_json: bool) -> None:
    """Make a sealed list of all the attempts."""
    trimwick.list_attempts(open_project(project, optional=False), name)
    print_result({"list": name}, f"Added the sealed list {name}.\nNext: trimwick run --list {name}", as_json)
