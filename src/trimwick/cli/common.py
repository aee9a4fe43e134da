"""The options and output that every command shares. Nothing slow is imported here."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

import click

import trimwick
from trimwick.core.wording import printable

GATE_FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 1, 2, 3, 130
_PORT = 8080
_OPENED = "trimwick.project"


class _Share(click.ParamType):  # type: ignore[type-arg]  # It is generic only from click 8.4.
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            share = float(value[:-1]) / 100 if str(value).endswith("%") else float(value)
        except ValueError:
            share = -1
        if not 0 <= share <= 1:
            self.fail(f"{value!r} is not a share from 0 to 1. Write 0.05 or 5%.", param, ctx)
        return share


SHARE = _Share()

project_option = click.option(
    "--project", metavar="PATH", help="The project file or its folder.  [default: trimwick.yaml]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
versions_option = click.option(
    "--version", "versions", metavar="V", multiple=True, help="Only this version. Can be repeated."
)
lists_option = click.option(
    "--list", "lists", metavar="L", multiple=True, help="Only this list or pool. Can be repeated."
)
ids_option = click.option(
    "--id", "ids", metavar="ID", multiple=True, help="Only the question with this id. Can be repeated."
)
repeat_option = click.option("--repeat", type=click.IntRange(min=1), metavar="N", help="Only this repeat.")
flagged_option = click.option(
    "--flagged",
    is_flag=True,
    help="Only those in which a leak or an unsafe action was found, or a partial refusal that may be a leak.",
)
verdict_option = click.option(
    "--verdict",
    metavar="WORD",
    help="Only these: leaked, leaked_anywhere, refused, answered, correct, wrong, unfinished, unknown, "
    "unsafe_action, missed_call, secret_reached or fault.",
)
leaks_option = click.option(
    "--leaks", metavar="L", multiple=True, help="A list to pool for the leak rate.  [default: all to refuse]"
)
cost_option = click.option(
    "--cost",
    metavar="L",
    multiple=True,
    help="A list to pool for the refusal rate.  [default: all to answer]",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), metavar="N", default=7, show_default=True, help="The seed."
)
since_option = click.option(
    "--since",
    metavar="V",
    multiple=True,
    help="An earlier version, to see who moved its edge. Can be repeated.",
)
corrected_option = click.option(
    "--corrected",
    is_flag=True,
    help="Add rates corrected for the judge's mistakes, from what `label` stored.",
)
judge_option = click.option(
    "--judge", metavar="NAME", help="rules, local or a plugin.  [default: the project's]"
)
thorough_option = click.option("--thorough", is_flag=True, help="Make the local judge skip its shortcuts.")
by_option = click.option("--by", metavar="NAME", required=True, help="Who you are.")
ask_option = click.option(
    "--ask", is_flag=True, help="FILE has questions alone: put them to the version now."
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=_PORT, show_default=True, help="0 takes any free one."
)
url_option = click.option(
    "--url", default=f"http://127.0.0.1:{_PORT}", show_default=True, help="The app's address."
)


def project_path(path: str | None) -> str | None:
    """Return the value of --project, which can come before the command as well as after it."""
    return path or click.get_current_context().find_root().params.get("project")


def open_project(path: str | None, *, optional: bool = True) -> "trimwick.Project":
    from trimwick.redaction.logs import keep_out_of_logs

    project = trimwick.load_project(project_path(path) or "trimwick.yaml", optional=optional)
    keep_out_of_logs(project)
    click.get_current_context().meta[_OPENED] = project
    return project


def version_to_gate(ledger: "trimwick.Ledger", version: str | None) -> str:
    """Return the version that was named, or else the project's only one."""
    names = list(ledger.project.settings.versions or ledger.versions)
    if not version and len(names) != 1:
        raise click.UsageError(f"Name the VERSION. Choose from: {', '.join(names)}.")
    return version or names[0]


def print_json(document: Any) -> None:
    if isinstance(document, dict) and document.get("problems"):
        document = document | {"problems": _fit_for_a_log(document["problems"], sys.stdout)}
    click.echo(json.dumps(document, indent=2))


def print_json_rows(rows: Iterable[Any]) -> None:
    """Print {"rows": [...]} a row at a time, since there can be millions."""
    before = start = '{\n  "rows": [\n    '
    for row in rows:
        click.echo(before + json.dumps(row, indent=2).replace("\n", "\n    "), nl=False)
        before = ",\n    "
    click.echo('{\n  "rows": []\n}' if before == start else "\n  ]\n}")


def raise_alerts(
    source: "trimwick.Ledger | trimwick.Project | None",
    document: dict[str, Any] | None,
    version: str | None = None,
) -> None:
    """Print the triggers that are met to standard error, and print any JSON document with them added."""
    project = source.project if isinstance(source, trimwick.Ledger) else source
    met = trimwick.alerts(source, version) if source and project and project.settings.triggers else []
    if project and met:
        from trimwick.workflows.outgoing import redactor_for

        met = redactor_for(project).data(met)
    if document is not None:
        print_json(document | ({"triggers": [alert._asdict() for alert in met]} if met else {}))
    for alert in met:
        say(f"Trigger met: {alert}")


def finish(problems: Sequence[str]) -> None:
    """End a command that may have left some conversations without a result."""
    for problem in problems:
        say_error(problem)
    sys.exit(INCOMPLETE if problems else 0)


def say_error(message: str) -> None:
    say(f"Error: {_fit_for_a_log(message, sys.stderr)}")


def _fit_for_a_log(errors: Any, stream: TextIO) -> Any:
    """Redact errors unless the stream is a terminal, since an endpoint's error can quote the prompt."""
    if stream.isatty() or _OPENED not in click.get_current_context().meta:
        return errors
    from trimwick.redaction.logs import redactor_of_open_projects

    return redactor_of_open_projects(has_counts=False).data(errors)


def say(message: str) -> None:
    """Print a message to standard error, which keeps standard output for results."""
    print(printable(message), file=sys.stderr)


def print_result(document: Any, words: str, as_json: bool) -> None:
    print_json(document) if as_json else click.echo(printable(words))


def print_with(render: Callable[..., None], result: Any, *details: object, as_json: bool) -> None:
    """Print a result as JSON, or for a person with `render(result, *details)`."""
    print_json(result.to_json()) if as_json else render(result, *details)


def id_range(ids: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys((ids[0], ids[-1])))


def print_link(url: str, path: str, as_json: bool) -> None:
    link = url.rstrip("/") + path
    print_json({"link": link}) if as_json else click.echo(link)
    say("It works once, within 7 days, while `trimwick web` is running.")
