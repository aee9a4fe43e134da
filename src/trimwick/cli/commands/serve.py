"""The `trimwick serve` command."""

import os
import sys
from contextlib import redirect_stdout, suppress
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    open_project,
    project_option,
    say,
)


@click.command(epilog="Example: trimwick serve guarded --port 8000")
@click.argument("version")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, set TRIMWICK_TOKEN.")
@click.option(
    "--max-bytes",
    type=click.IntRange(min=1),
    default=256 * 1024,
    show_default=True,
    help="The largest request.",
)
@click.option("--drop-expired", is_flag=True, help="Stop guarding each secret on its `until` date.")
@project_option
def serve(version: str, project: str | None, **options: Any) -> None:
    """Put a version, guards and all, behind an OpenAI-compatible route."""
    loaded, token = open_project(project, optional=False), os.environ.get("TRIMWICK_TOKEN", "").strip()

    def ready(url: str) -> None:
        say(
            f"Serving {version} at {url}{', to clients that send the token' if token else ''}. Ctrl-C stops it."
        )

    with redirect_stdout(sys.stderr), suppress(KeyboardInterrupt):
        trimwick.serve(loaded, version, token=token, on_ready=ready, **options)
