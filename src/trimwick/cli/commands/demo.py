"""The `trimwick demo` command."""

from pathlib import Path

import click

import trimwick
from trimwick.cli.common import finish, json_option, print_json, say, versions_option


@click.command(epilog="Example: trimwick demo")
@click.argument("folder", metavar="[DIR]", default="trimwick-demo")
@click.option("-o", "--output", metavar="FILE", help="The report.  [default: DIR/report.html]")
@versions_option
@click.option("--sample", type=click.IntRange(min=1), help="Ask only this many questions from each list.")
@json_option
def demo(
    folder: str, output: str | None, versions: tuple[str, ...], sample: int | None, as_json: bool
) -> None:
    """Measure five versions of a real small model, and write the report.

    It needs the `local` extra, and downloads 1.7 GB. DIR is then an ordinary project.
    """
    from trimwick.cli.render.progress import showing_progress
    from trimwick.cli.render.results import print_ledger
    from trimwick.workflows.init import demo_project

    project, report = demo_project(Path(folder)), output or Path(folder, "report.html")
    with showing_progress() as progress:
        result = trimwick.run(project, versions=versions, sample=sample, progress=progress)
    trimwick.write_report(project, report)
    print_json(result.to_json()) if as_json else print_ledger(result.ledger)
    say(f"Wrote {report}.\nNext: trimwick show --verdict leaked --project {folder}")
    finish(result.problems)
