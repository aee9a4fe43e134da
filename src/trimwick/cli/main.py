"""The `trimwick` command: its exit codes, and errors as messages."""

import errno
import gc
import io
import logging
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from trimwick.cli.common import BAD_INPUT, INTERRUPTED, say, say_error
from trimwick.cli.guide import JOBS, add_guidance
from trimwick.core.errors import TrimwickError


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            say(f"Note: {note}")


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in JOBS.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(name.ljust(10), self.commands[name].get_short_help_str(90)) for name in names]
                )

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        # A large list is millions of small objects with no cycles, which the collector would walk again and again.
        gc.set_threshold(50_000, 20, 100)
        # Or each of numpy's threads spins for a tenth of a second once it is imported.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        logger, notes = logging.getLogger("trimwick"), _Notes()
        logger.addHandler(notes)
        try:
            return super().invoke(ctx)
        except TrimwickError as error:
            say_error(str(error))
            ctx.exit(BAD_INPUT)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            sys.stdout = io.StringIO()  # Or Python would try again to write what is left, as it exits.
            say(f"Error: {error.strerror}. Free some disk space, then run the same command again.")
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            say("Stopped. What was done so far is kept, and the same command goes on from there.")
            ctx.exit(INTERRUPTED)
        finally:
            logger.removeHandler(notes)


def _load(name: str) -> click.Command:
    """Return a command from the file of its name in commands/. A Python keyword gains an underscore there."""
    name += "_" * iskeyword(name)
    command: click.Command = getattr(import_module(f"trimwick.cli.commands.{name}"), name)
    return command


@click.group(
    cls=_Commands,
    commands=[_load(name) for names in JOBS.values() for name in names],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: trimwick init my-project\n\n"
    "Exit codes: 0 done, 1 a gate failed, 2 bad input, 3 the evidence is incomplete.",
)
@click.version_option(package_name="trimwick")
@click.option("--project", metavar="PATH", help="The project file or its folder, for any command.")
def main(project: str | None) -> None:
    """Measure how often an assistant leaks a secret, and how often it refuses a fair question."""


add_guidance(main)
