"""The `trimwick init` command."""

from pathlib import Path

import click

import trimwick
from trimwick.cli.common import json_option, print_result, project_path


@click.command(epilog="Example: trimwick init my-project")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option(
    "--example",
    type=click.Choice(["support-assistant", "shop-agent", "book-series"]),
    help="A whole example, in place of the outline.",
)
@json_option
def init(folder: str | None, example: str | None, as_json: bool) -> None:
    """Write a small project to start from."""
    paths = trimwick.init(
        folder or Path(project_path(None) or ".").as_posix().removesuffix("trimwick.yaml"), example
    )
    where = f" --project {folder}" if folder else ""
    first = f"read {paths[0]}" if example else f"fill in `base_url` in {paths[0]}"
    step = f"Next: {first}, then: trimwick doctor{where}, and: trimwick run{where}"
    print_result({"files": list(map(str, paths))}, f"Wrote {', '.join(map(str, paths))}.\n{step}", as_json)
