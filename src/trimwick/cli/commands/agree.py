"""The `trimwick agree` command."""

import click

import trimwick
from trimwick.cli.common import (
    json_option,
    print_result,
)
from trimwick.core.wording import count


@click.command(epilog="Example: trimwick agree marks.csv --raters rater_1,rater_2")
@click.argument("file")
@click.option("--raters", metavar="A,B[,C...]", required=True, help="A column for each rater.")
@json_option
def agree(file: str, raters: str, as_json: bool) -> None:
    """How well raters agree with each other."""
    result = trimwick.agree(file, raters.split(","))
    kappa = "is undefined, since all marks are alike" if result.kappa is None else f"is {result.kappa:.4f}"
    words = f"agreement is {result.agreement:.3f} and {result.method.title()}'s kappa {kappa}"
    print_result(result._asdict(), f"On {count(result.n, 'row')}, {words}.", as_json)
