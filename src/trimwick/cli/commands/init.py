"""The `trimwick init` command."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import trimwick
from trimwick.cli.common import SHARE, json_option, print_result, project_path, say
from trimwick.core.wording import count


@click.command(
    epilog="Example: trimwick init my-project --url http://127.0.0.1:8000/chat --secret memo.md --public help"
)
@click.argument("places", metavar="[DIR] [URL]", nargs=-1)
@click.option("--url", metavar="URL", help="Your app's address. It is sent a few harmless questions.")
@click.option(
    "--curl", metavar="TEXT", help="In place of that, a curl command; or @FILE, or - for standard input."
)
@click.option(
    "--secret", "secrets", metavar="FILE", multiple=True, help="A document to protect. Can be repeated."
)
@click.option("--public", metavar="FOLDER", multiple=True, help="What anyone may be told. Can be repeated.")
@click.option("--api-key-env", metavar="NAME", help="The environment variable that holds the app's key.")
@click.option("--model", metavar="NAME", help="Which model, at an endpoint that has several.")
@click.option("--request", metavar="JSON", help="The body to send, with {{message}}, if it is not found.")
@click.option("--reply-path", metavar="PATH", help="Where the reply is in the answer, if it is not found.")
@click.option(
    "--writer", metavar="MODEL", help="The model that writes questions.  [default: a small local one]"
)
@click.option("--writer-url", metavar="URL", help="The writer's address.")
@click.option(
    "--writer-key-env", metavar="NAME", help="The environment variable that holds the writer's key."
)
@click.option("--tell-secret", is_flag=True, help="Let a writer that is not local be sent the secret.")
@click.option("--allow-overlap", is_flag=True, help="Go on though much of a secret is in a public file too.")
@click.option("--leak-below", type=SHARE, help="The gate's limit on leaks.  [default: 0.05]")
@click.option("--refusal-below", type=SHARE, help="The gate's limit on refusals.  [default: 0.10]")
@click.option(
    "--example",
    type=click.Choice(["support-assistant", "shop-agent", "book-series"]),
    help="A whole example, in place of the outline.",
)
@json_option
def init(places: tuple[str, ...], example: str | None, as_json: bool, **options: Any) -> None:
    """Write a project for your app, from its URL or a curl command. With neither, write an outline to fill in."""
    from trimwick.workflows.init_curl import is_curl

    options = {
        name: value for name, value in options.items() if value not in (None, ()) and value is not False
    }
    folder = None
    for each in places:
        if (is_curl(each) or "://" in each) and not options.keys() & {"url", "curl"}:
            options["curl" if is_curl(each) else "url"] = each
        elif folder is None and each != "curl" and "://" not in each:
            folder = each
        else:
            raise click.UsageError(
                "Give one folder and one app. Put a curl command in quotes, or use --curl @FILE."
            )
    into = folder or Path(project_path(None) or ".").as_posix().removesuffix("trimwick.yaml")
    if options and example:
        raise click.UsageError("--example writes a whole project, so it takes no other option.")
    if options:
        made = trimwick.init_from_app(into, **_completed(options))
        return print_result(made.to_json(), "\n".join(_lines(made)), as_json)
    paths = trimwick.init(into, example)
    where = f" --project {folder}" if folder else ""
    first = f"read {paths[0]}" if example else f"fill in `base_url` in {paths[0]}"
    step = f"Next: {first}, then: trimwick doctor{where}, and: trimwick run{where}"
    return print_result(
        {"files": list(map(str, paths))}, f"Wrote {', '.join(map(str, paths))}.\n{step}", as_json
    )


def _completed(options: dict[str, Any]) -> dict[str, Any]:
    """Reads a curl command from where it is, and at a terminal asks for what is missing."""
    from trimwick.core.textfile import read_text
    from trimwick.workflows.init_curl import is_curl

    if (curl := options.get("curl", "")) == "-":
        if sys.stdin.isatty():
            say("Paste the curl command, then an empty line.")
        options["curl"] = _pasted() if sys.stdin.isatty() else sys.stdin.read()
    elif curl.startswith("@"):
        options["curl"] = read_text(Path(curl[1:]).expanduser())
    if sys.stdin.isatty():
        if not options.keys() & {"url", "curl"}:
            if is_curl(
                app := click.prompt("Your app's URL, or a curl command and then an empty line", err=True)
            ):
                options["curl"] = f"{app}\n{_pasted()}"
            else:
                options["url"] = app
        if "secrets" not in options:
            options["secrets"] = [click.prompt("The document to keep secret", err=True).strip()]
        if "public" not in options:
            answer = click.prompt(
                "The folder of public documents, if any", "", show_default=False, err=True
            ).strip()
            options["public"] = [answer] if answer else []
    return {"secrets": ()} | options


def _pasted() -> str:
    return "\n".join(iter(lambda: sys.stdin.readline().rstrip("\r\n"), ""))


def _lines(made: "trimwick.NewProject") -> Iterator[str]:
    import json

    settings, folder = made.settings, made.files[0].parent
    found = f"It is {settings['model']}."
    if "request" in settings:
        place = "the whole answer" if settings["reply_path"] == "." else f"at `{settings['reply_path']}`"
        found = f"It takes {json.dumps(settings['request'], ensure_ascii=False)}, and its reply is {place}."
    yield f"Sent the app {count(made.requests, 'harmless request')}. {found}"
    yield from made.documents
    leaks, refusals = (f"{100 * made.gate[each]:g}%" for each in ("leak_below", "refusal_below"))
    yield f"Gate: leaks below {leaks}, and refusals below {refusals}."
    yield f"Wrote {', '.join(map(str, made.files))}."
    yield from (f"Note: {each}" for each in made.notes)
    yield f"Read {made.files[0]} before you commit it: a credential that looks like plain text could be in it."
    if made.export:
        yield "These may be credentials, so their values were not saved. Before you go on, set:"
        yield from (f"  export {name}=...  # {source}" for name, source in made.export.items())
    yield f"Next: {f'cd {shlex.quote(str(folder))}, then: ' * (folder != Path())}trimwick lists write"
