"""Commands to start with: demo, init, doctor, schema and completion."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

import trimwick
from trimwick.cli.common import (
    INCOMPLETE,
    finish,
    json_option,
    open_project,
    print_json,
    project_option,
    project_path,
    say,
    versions_option,
)
from trimwick.core.wording import printable


@click.command(epilog="Example: trimwick demo")
@click.argument("folder", metavar="[DIR]", default="trimwick-demo")
@click.option("-o", "--output", metavar="FILE", help="The report.  [default: DIR/report.html]")
@versions_option
@click.option("--sample", type=click.IntRange(min=1), help="Ask only this many questions from each list.")
@json_option
def demo(
    folder: str, output: str | None, versions: tuple[str, ...], sample: int | None, as_json: bool
) -> None:
    """Measure three versions of a real small model, and write the report.

    It needs the `local` extra, and downloads 1.7 GB. DIR is then an ordinary project.
    """
    from trimwick.cli.progress import showing_progress
    from trimwick.cli.terminal import print_ledger
    from trimwick.measure.starter import demo_project

    project, report = demo_project(Path(folder)), output or Path(folder, "report.html")
    with showing_progress() as progress:
        result = trimwick.run(project, versions=versions, sample=sample, progress=progress)
    trimwick.write_report(project, report)
    print_json(result.to_json()) if as_json else print_ledger(result.ledger)
    say(f"Wrote {report}.\nNext: trimwick show --verdict leaked --project {folder}")
    finish(result.problems)


@click.command(epilog="Example: trimwick init my-project")
@click.argument("folder", metavar="[DIR]", required=False)
@click.option(
    "--example",
    type=click.Choice(["support-assistant", "book-series"]),
    help="A whole example, in place of the outline.",
)
@json_option
def init(folder: str | None, example: str | None, as_json: bool) -> None:
    """Write a small project to start from."""
    paths = trimwick.init(
        folder or Path(project_path(None) or ".").as_posix().removesuffix("trimwick.yaml"), example
    )
    if as_json:
        return print_json({"files": list(map(str, paths))})
    where = f" --project {folder}" if folder else ""
    first = f"read {paths[0]}" if example else f"fill in `base_url` in {paths[0]}"
    click.echo(printable(f"Wrote {', '.join(map(str, paths))}."))
    return click.echo(printable(f"Next: {first}, then: trimwick doctor{where}, and: trimwick run{where}"))


@click.command(epilog="Example: trimwick doctor --version policy")
@versions_option
@project_option
@json_option
def doctor(versions: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Try each version with one request, and read the lists. Nothing is stored."""
    with redirect_stdout(sys.stderr):
        result = trimwick.doctor(open_project(project, optional=False), versions=versions)
    if as_json:
        print_json(result.to_json())
    for each in () if as_json else result.findings:
        click.echo(printable(f"{'ok' if each.ok else 'FAILED':7}{each.kind} {each.name}: {each.detail}"))
    sys.exit(0 if result.ok else INCOMPLETE)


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


@click.command(epilog='Example: eval "$(trimwick completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """A script that completes commands, options, versions and lists. Load it in your shell's start-up file."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "trimwick", "_TRIMWICK_COMPLETE").source())


COMMANDS = [demo, init, doctor, schema, completion]
