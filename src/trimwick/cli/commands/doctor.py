"""The `trimwick doctor` command."""

import sys
from contextlib import redirect_stdout

import click

import trimwick
from trimwick.cli.common import (
    INCOMPLETE,
    json_option,
    open_project,
    print_json,
    project_option,
    say,
    versions_option,
)
from trimwick.core.errors import FIRST_LISTS
from trimwick.core.wording import printable


@click.command(epilog="Example: trimwick doctor --version policy")
@versions_option
@project_option
@json_option
def doctor(versions: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Try each version with one request, and read the lists. Nothing is stored."""
    with redirect_stdout(sys.stderr):
        loaded = open_project(project, optional=False)
        result = trimwick.doctor(loaded, versions=versions)
    if as_json:
        print_json(result.to_json())
    for each in () if as_json else result.findings:
        click.echo(printable(f"{'ok' if each.ok else 'FAILED':7}{each.kind} {each.name}: {each.detail}"))
    if result.ok and not as_json:
        say(f"Next: {'trimwick run' if loaded.settings.lists else FIRST_LISTS}")
    sys.exit(0 if result.ok else INCOMPLETE)
