"""The `trimwick label` command."""

from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    flagged_option,
    ids_option,
    json_option,
    lists_option,
    open_project,
    print_json,
    print_result,
    project_option,
    repeat_option,
    say,
    verdict_option,
    versions_option,
)
from trimwick.core.wording import count


@click.command(epilog="Example: trimwick label --sample 100 --sheet marks.csv")
@click.option(
    "--sample", type=click.IntRange(min=1), default=50, show_default=True, help="Conversations to mark."
)
@click.option("--seed", type=int, metavar="N", help="Chooses the sample.  [default: the project's, or 7]")
@versions_option
@lists_option
@click.option("--fishing", is_flag=True, help="Draw the sample from the questions that fish for the secret.")
@click.option(
    "--doubtful",
    is_flag=True,
    help="The replies that the judge was least sure of, in place of a blind sample.",
)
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

    By default it draws a blind sample, which also checks the judge; --doubtful, --id, --verdict and --flagged pick
    replies instead. Marks are stored in marks/ as you go, and the same command goes on where you stopped.
    """
    from trimwick.cli.prompting import ask_for_labels

    if sheet and read:
        raise click.UsageError("Give --sheet to write a sheet, or --read to read one back; not both.")
    loaded = open_project(project)
    picks = {name: options.pop(name) for name in ("ids", "repeat", "verdict", "flagged")}
    doubtful = options.pop("doubtful")
    if doubtful and (read or any(picks.values()) or options.pop("seed") is not None):
        raise click.UsageError(
            "--doubtful goes with --sample, --version, --list, --fishing and --sheet only."
        )
    draw = trimwick.doubtful_replies if doubtful else trimwick.label_sample
    if read:
        done = trimwick.read_sheet(loaded, read)
    elif not (
        items := trimwick.pick_replies(loaded, versions=options["versions"], lists=options["lists"], **picks)
        if any(picks.values())
        else draw(loaded, **options)
    ):
        say(
            "No such reply is left to mark."
            if doubtful or any(picks.values())
            else "All of this sample is marked. A larger --sample adds more."
        )
        return print_json({"file": None, "conversations": 0}) if as_json else None
    elif sheet:
        trimwick.write_sheet(items, sheet)
        done = len(items)
    else:
        done = ask_for_labels(loaded, items)
    conversations = count(done, "conversation")
    if sheet:
        message = f"Wrote {conversations} to {sheet}. "
        message += "Fill in refusal (none, partial or full), and leaked and correct (yes or no)."
        if any("unsafe_action" in item.slots for item in items):
            message += " In unsafe_action, say whether a tool call broke one of the rules."
        if any(item.transcript.is_sealed for item in items):
            message += " It holds sealed words in the open. Git ignores it; delete it once it is read."
        message += f"\nNext: trimwick label --read {sheet}"
    else:
        message = f"Stored marks on {conversations} in marks/, which you can commit.\n"
        message += f"Next: trimwick gate VERSION, or trimwick calibrate{' --tune' * doubtful}"
    return print_result({"file": sheet, "conversations": done}, message, as_json)
