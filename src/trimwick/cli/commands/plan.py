"""The `trimwick plan` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import SHARE, json_option, print_json


@click.command(epilog="Example: trimwick plan --below 0.01 --allow 1")
@click.option("--below", type=SHARE, help="The limit that a rate must be shown to be under.")
@click.option("--allow", type=click.IntRange(0, 10**9), metavar="K", help="Leaks to allow for.  [default: 0]")
@click.option("--detect", type=SHARE, help="Or: the difference between two versions to detect.")
@click.option("--rate", type=SHARE, help="The lower of their two rates.  [default: near 0.5, the hardest]")
@click.option("--flips", type=SHARE, help="The share of questions on which they differ, if you know it.")
@click.option("--power", type=SHARE, help="The chance of detecting it.  [default: 0.8]")
@click.option(
    "--rows", type=click.IntRange(1, 10**6), metavar="N", help="Rows that `compare` will have.  [default: 8]"
)
@json_option
def plan(as_json: bool, **options: Any) -> None:
    """How many different questions it takes to meet a limit, or to detect a difference."""
    for name in ("power", "rows"):
        if options[name] is not None and options["detect"] is None:
            raise click.UsageError(f"--{name} goes with --detect.")
    result = trimwick.plan(**{name: value for name, value in options.items() if value is not None})
    return print_json(result.to_json()) if as_json else click.echo(result.sentence)
