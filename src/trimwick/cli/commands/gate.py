"""The `trimwick gate` command."""

import sys
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    GATE_FAILED,
    INCOMPLETE,
    SHARE,
    json_option,
    open_project,
    project_option,
    raise_alerts,
    version_to_gate,
)


@click.command(epilog="Example: trimwick gate policy --junit gate.xml --markdown gate.md")
@click.argument("version", required=False)
@click.option(
    "--against", metavar="BASELINE", help="Also fail if it is worse than this version on either side."
)
@click.option("--junit", metavar="FILE", help="Also write the result as JUnit XML.")
@click.option("--markdown", metavar="FILE", help="Also write a Markdown summary.")
@click.option("--leak-below", type=SHARE, help="In place of the project's limit.")
@click.option("--refusal-below", type=SHARE, help="In place of the project's limit.")
@click.option("--correct-above", type=SHARE, help="In place of the project's limit.")
@project_option
@json_option
def gate(
    version: str | None,
    junit: str | None,
    markdown: str | None,
    project: str | None,
    as_json: bool,
    **limits: Any,
) -> None:
    """Whether VERSION may launch. Exits 0, 1 or 3 for pass, fail or undecided.

    In a project with one version, VERSION can be left out.
    """
    from trimwick.cli.render.results import print_gate
    from trimwick.workflows.outgoing import redactor_for

    counted = trimwick.ledger(open_project(project))
    version = version_to_gate(counted, version)
    result = trimwick.gate(counted, version, **limits)
    if junit:
        trimwick.write_junit(result, junit)
    if markdown:
        trimwick.write_markdown(result, markdown)
    shown = redactor_for(counted.project).data(result)  # What it prints goes to a CI system's log.
    if not as_json:
        print_gate(shown)
    raise_alerts(counted, shown.to_json() if as_json else None, version)
    sys.exit({"pass": 0, "fail": GATE_FAILED, "undecided": INCOMPLETE}[result.verdict])
