"""The `trimwick view` command."""

import json
import sys
import threading
from contextlib import suppress

import click

import trimwick
from trimwick.cli.common import json_option, open_project, project_option, say


@click.command(epilog="Example: trimwick view")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="[default: 0, which takes any free one]"
)
@project_option
@json_option
def view(port: int, project: str | None, as_json: bool) -> None:
    """Read results in a browser: the verdict, its causes, and every conversation."""

    def announce(url: str) -> None:
        print(json.dumps({"url": url}) if as_json else url, flush=True)
        if not as_json:
            say("Only this link opens the viewer, and only on this machine. Ctrl-C stops it.")
            if sys.stdout.isatty():
                import webbrowser

                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    with suppress(KeyboardInterrupt):
        trimwick.serve_viewer(open_project(project), port=port, on_ready=announce)
