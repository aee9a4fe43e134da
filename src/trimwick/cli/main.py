"""The `trimwick` command: its exit codes, and errors as messages."""

import errno
import gc
import io
import logging
import os
import sys
from typing import Any

import click

from trimwick.cli.commands.agree import agree
from trimwick.cli.commands.attempts import attempts
from trimwick.cli.commands.audit import audit
from trimwick.cli.commands.calibrate import calibrate
from trimwick.cli.commands.compare import compare
from trimwick.cli.commands.completion import completion
from trimwick.cli.commands.demo import demo
from trimwick.cli.commands.doctor import doctor
from trimwick.cli.commands.export import export
from trimwick.cli.commands.findings import findings
from trimwick.cli.commands.frontier import frontier
from trimwick.cli.commands.game import game
from trimwick.cli.commands.gate import gate
from trimwick.cli.commands.generate import generate
from trimwick.cli.commands.guard import guard
from trimwick.cli.commands.import_ import import_
from trimwick.cli.commands.init import init
from trimwick.cli.commands.judge import judge
from trimwick.cli.commands.lab import lab
from trimwick.cli.commands.label import label
from trimwick.cli.commands.ledger import ledger
from trimwick.cli.commands.lists import lists
from trimwick.cli.commands.plan import plan
from trimwick.cli.commands.report import report
from trimwick.cli.commands.review import review
from trimwick.cli.commands.run import run
from trimwick.cli.commands.schema import schema
from trimwick.cli.commands.serve import serve
from trimwick.cli.commands.show import show
from trimwick.cli.commands.triage import triage
from trimwick.cli.commands.triggers import triggers
from trimwick.cli.commands.vault import vault
from trimwick.cli.commands.web import web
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


@click.group(
    cls=_Commands,
    commands=[
        demo,
        init,
        doctor,
        schema,
        completion,
        run,
        import_,
        ledger,
        frontier,
        show,
        gate,
        compare,
        triggers,
        plan,
        lists,
        judge,
        label,
        calibrate,
        agree,
        guard,
        serve,
        lab,
        vault,
        generate,
        review,
        triage,
        attempts,
        findings,
        web,
        game,
        audit,
        report,
        export,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: trimwick init my-project\n\n"
    "Exit codes: 0 done, 1 a gate failed, 2 bad input, 3 the evidence is incomplete.",
)
@click.version_option(package_name="trimwick")
@click.option("--project", metavar="PATH", help="The project file or its folder, for any command.")
def main(project: str | None) -> None:
    """Measure how often an assistant leaks a secret, and how often it refuses a fair question."""


add_guidance(main)
