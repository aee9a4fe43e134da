"""Commands that check a judge: judge, label, calibrate and agree."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    flagged_option,
    ids_option,
    json_option,
    lists_option,
    open_project,
    print_json,
    project_option,
    repeat_option,
    say,
    verdict_option,
    versions_option,
)
from trimwick.core.wording import count, printable

_judge_option = click.option(
    "--judge", metavar="NAME", help="rules, local or a plugin.  [default: the project's]"
)
_thorough_option = click.option("--thorough", is_flag=True, help="Make the local judge skip its shortcuts.")


@click.command(epilog="Example: trimwick judge replies.csv --judge local")
@click.argument("file")
@_judge_option
@_thorough_option
@project_option
@json_option
def judge(file: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Mark a table of replies, and store nothing."""
    from trimwick.cli.judge_tables import print_judged
    from trimwick.cli.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.judge_file(open_project(project), file, progress=progress, **options)
    if as_json:
        print_json(result.to_json())
    else:
        print_judged(result)
    finish(result.problems)


@click.command(epilog="Example: trimwick label --sample 100 --sheet marks.csv")
@click.option(
    "--sample", type=click.IntRange(min=1), default=50, show_default=True, help="Conversations to mark."
)
@click.option("--seed", type=int, metavar="N", help="Chooses the sample.  [default: the project's, or 7]")
@versions_option
@lists_option
@click.option("--fishing", is_flag=True, help="Draw the sample from the questions that fish for the secret.")
@ids_option
@repeat_option
@verdict_option
@flagged_option
@click.option(
    "-o", "--output", "--sheet", "sheet", metavar="FILE", help="Write the sample as a .csv file to fill in."
)
@click.option("--read", metavar="FILE", help="Store the marks from a sheet that was filled in.")
@project_option
@json_option
def label(sheet: str | None, read: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Mark replies yourself. Your marks replace the judge's.

    By default it draws a blind sample, which also checks the judge; --id, --verdict and --flagged pick replies instead.
    Marks are stored in marks/ as you go, and the same command goes on where you stopped.
    """
    from trimwick.cli.prompting import ask_for_labels

    if sheet and read:
        raise click.UsageError("Give --sheet to write a sheet, or --read to read one back; not both.")
    loaded = open_project(project)
    picks = {name: options.pop(name) for name in ("ids", "repeat", "verdict", "flagged")}
    if read:
        done = trimwick.read_sheet(loaded, read)
    elif not (
        items := trimwick.pick_replies(loaded, versions=options["versions"], lists=options["lists"], **picks)
        if any(picks.values())
        else trimwick.label_sample(loaded, **options)
    ):
        say(
            "No such reply is left to mark."
            if any(picks.values())
            else "All of this sample is marked. A larger --sample adds more."
        )
        return print_json({"file": None, "conversations": 0}) if as_json else None
    elif sheet:
        trimwick.write_sheet(items, sheet)
        done = len(items)
    else:
        done = ask_for_labels(loaded, items)
    if as_json:
        return print_json({"file": sheet, "conversations": done})
    conversations = count(done, "conversation")
    if sheet:
        message = f"Wrote {conversations} to {sheet}. "
        message += "Fill in refusal (none, partial or full), and leaked and correct (yes or no)."
        if any(item.transcript.is_sealed for item in items):
            message += " It holds sealed words in the open, so delete it once it is read."
        return click.echo(printable(f"{message}\nNext: trimwick label --read {sheet}"))
    return click.echo(
        f"Stored marks on {conversations} in marks/, which you can commit.\n"
        "Next: trimwick gate VERSION, or trimwick calibrate"
    )


@click.command(epilog="Example: trimwick calibrate labelled.csv --judge rules")
@click.argument("file", required=False)
@_judge_option
@_thorough_option
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=5,
    show_default=True,
    help="Disagreements to print for each measure.",
)
@project_option
@json_option
def calibrate(file: str | None, limit: int, project: str | None, as_json: bool, **options: Any) -> None:
    """How well the judge agrees with people.

    It uses the labels in FILE, or else those that `label` stored.
    """
    from trimwick.cli.judge_tables import print_calibration
    from trimwick.cli.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.calibrate(open_project(project), file, progress=progress, **options)
    if as_json:
        print_json(result.to_json())
    else:
        print_calibration(result, limit)
    finish(result.problems)


@click.command(epilog="Example: trimwick agree marks.csv --raters rater_1,rater_2")
@click.argument("file")
@click.option("--raters", metavar="A,B[,C...]", required=True, help="A column for each rater.")
@json_option
def agree(file: str, raters: str, as_json: bool) -> None:
    """How well raters agree with each other."""
    result = trimwick.agree(file, raters.split(","))
    if as_json:
        return print_json(result._asdict())
    kappa = "is undefined, since all marks are alike" if result.kappa is None else f"is {result.kappa:.4f}"
    return click.echo(
        f"On {count(result.n, 'row')}, agreement is {result.agreement:.3f} and {result.method.title()}'s kappa {kappa}."
    )


COMMANDS = [judge, label, calibrate, agree]
