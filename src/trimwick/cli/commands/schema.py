"""The `trimwick schema` command."""

from pathlib import Path

import click

import trimwick
from trimwick.cli.common import json_option, print_json, say


@click.command(epilog="Example: trimwick schema -o trimwick.schema.json")
@click.option("-o", "--output", metavar="FILE", help="Write it here, and not to standard output.")
@json_option
def schema(output: str | None, as_json: bool) -> None:
    """The project file's JSON Schema, for an editor to check and complete it."""
    import json

    from trimwick.core.textfile import write_text

    if not output:
        return print_json(trimwick.project_schema())
    write_text(Path(output), json.dumps(trimwick.project_schema(), indent=1) + "\n")
    say(
        f"Wrote {output}.\nNext, as the first line of trimwick.yaml: # yaml-language-server: $schema={output}"
    )
    return print_json({"file": output}) if as_json else None
