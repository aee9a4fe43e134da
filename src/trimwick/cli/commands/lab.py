"""The `trimwick lab` commands."""

from collections.abc import Callable
from typing import Any

import click

import trimwick
from trimwick.cli.common import (
    finish,
    json_option,
    open_project,
    print_json,
    print_result,
    print_with,
    project_option,
    say,
    seed_option,
)
from trimwick.core.wording import count

_COUNT, _POSITIVE = click.IntRange(min=1), click.FloatRange(0, 1e6, min_open=True)
_training_lists = click.option(
    "--list", "lists", metavar="L", multiple=True, help="A training list.  [default: all with `use: train`]"
)
_judge = click.option(
    "--judge", metavar="NAME", help="A judge in place of the project's, such as trained:FILE."
)
_beta = click.option("--beta", type=click.FloatRange(0, 1e6), help="How tightly it is held to its parent.")
_SHARED = (
    click.argument("parent"),
    click.option("--name", metavar="V", required=True, help="The new version's name."),
    click.option("--epochs", type=_POSITIVE, help="Passes over the data.  [default: 1]"),
    click.option("--steps", type=_COUNT, help="In place of --epochs."),
    click.option("--batch-size", type=_COUNT, help="For each device.  [default: 16]"),
    click.option("--learning-rate", type=_POSITIVE, help="[default: by method, and by --lora]"),
    click.option(
        "--lora", type=click.IntRange(min=0), help="The rank; 0 trains every weight.  [default: 16]"
    ),
    click.option("--max-length", type=_COUNT, help="A longer example is refused.  [default: 2048 tokens]"),
    click.option(
        "--as-given", is_flag=True, help="Train on exactly this data, even if it is one-sided, to the end."
    ),
    seed_option,
    project_option,
    json_option,
)


def _trainer(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.group(epilog="Example: trimwick lab demo ladder")
def lab() -> None:
    """Make training data, fine-tune a version, or train the whole ladder of defences."""


@lab.command(epilog="Example: trimwick lab data leak-pairs answer-pairs -o pairs.jsonl")
@click.argument("kinds", nargs=-1, required=True)
@click.option("-o", "--output", metavar="FILE", required=True, help="Where to write them, as .jsonl.")
@_training_lists
@click.option(
    "--version", "versions", metavar="V", multiple=True, help="Use only this version's stored replies."
)
@_judge
@click.option("--critic", metavar="V", help="The version whose model reads the policy, for critic-pairs.")
@click.option("--policy", metavar="FILE", help="The written policy, for critic-pairs.")
@click.option("--send-secrets", is_flag=True, help="Allow a critic that is not on this machine.")
@project_option
@json_option
def data(kinds: tuple[str, ...], output: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Build examples or pairs from the training lists and the runs on them.

    \b
    For `lab sft`:
      balanced      a whole two-sided training set for one version, which is asked for its own replies
      refusals      a refusal for each question to refuse
      answers       a good answer to each question near the line
      reply-kinds   an answer, a safe completion, or a refusal with an offer
    For `lab dpo`:
      leak-pairs    the right reply beats a leak
      answer-pairs  a real answer beats a needless refusal
      judge-pairs   two of a version's own replies, picked by the judge
      critic-pairs  the same, picked by a model that reads a policy
    """
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.make_data(
            open_project(project, optional=False), kinds, output, progress=progress, **options
        )
    made = ", ".join(f"{number:,} {kind}" for kind, number in result.examples.items())
    command = "dpo" if kinds[0].endswith("pairs") else "sft"
    words = f"Wrote {output}: {made}.\nNext: trimwick lab {command} PARENT {output} --name NEW"
    print_result(result.to_json(), words, as_json)


@lab.command(epilog="Example: trimwick lab sft base refusals.jsonl --name refusal-sft")
@_trainer
@click.argument("data", nargs=-1, required=True)
def sft(data: tuple[str, ...], **options: Any) -> None:
    """Fine-tune the version PARENT on the replies in DATA."""
    _train(trimwick.train_sft, {"data": data}, **options)


@lab.command(epilog="Example: trimwick lab dpo refusal-sft pairs.jsonl --name two-sided")
@_trainer
@click.argument("data", nargs=-1, required=True)
@_beta
@click.option(
    "--sft-weight", type=click.FloatRange(0, 1e6), help="Of the SFT loss on chosen replies.  [default: 1]"
)
def dpo(data: tuple[str, ...], **options: Any) -> None:
    """Fine-tune the version PARENT on the pairs in DATA."""
    _train(trimwick.train_dpo, {"data": data}, **options)


@lab.command(epilog="Example: trimwick lab rl safe-sft --name safe-rl --judge trained:guards/grader.npz")
@_trainer
@_training_lists
@_judge
@_beta
@click.option(
    "--samples", type=click.IntRange(min=2), help="Replies compared for each question.  [default: 8]"
)
def rl(lists: tuple[str, ...], judge: str | None, **options: Any) -> None:
    """Train the version PARENT with GRPO, for helpfulness × safety."""
    _train(trimwick.train_rl, {"lists": lists, "judge": judge}, **options)


@lab.command(epilog="Example: trimwick lab demo ladder --seed 3")
@click.argument("folder", metavar="DIR")
@seed_option
@json_option
def demo(folder: str, seed: int, as_json: bool) -> None:
    """Train a tiny model from scratch, then every defence on it, and measure them all.

    DIR is then an ordinary project. After a stop, the same command goes on.
    """
    from trimwick.cli.render.defences import print_ladder
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        result = trimwick.lab_demo(folder, seed=seed, progress=progress)
    if as_json:
        print_json(result.to_json())
    else:
        print_ladder(result)
        say(f"Next: trimwick report --project {folder} -o ladder.html --with-replies")
    finish(result.problems)


@lab.command(epilog="Example: trimwick lab writers ladder -o writers.png")
@click.argument("folder", metavar="DIR")
@click.option(
    "-o", "--output", metavar="FILE", help="Chart effectiveness against diversity, as .svg or .png."
)
@json_option
def writers(folder: str, output: str | None, as_json: bool) -> None:
    """In the DIR of `lab demo`, train a question writer for success alone, and one for novelty too."""
    from trimwick.cli.render.progress import showing_progress
    from trimwick.cli.render.redteam import print_writers

    with showing_progress() as progress:
        result = trimwick.train_writers(folder, progress=progress)
    if output:
        trimwick.write_writers_chart(result, output)
    print_with(print_writers, result, as_json=as_json)


def _train(
    train: Callable[..., "trimwick.Trained"],
    material: dict[str, Any],
    parent: str,
    name: str,
    project: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    from trimwick.cli.render.progress import showing_progress

    if any(value != value for value in settings.values()):
        raise click.UsageError("nan is not a setting. Give a number.")
    recipe = trimwick.Recipe(**settings)
    with showing_progress() as progress:
        result = train(
            open_project(project, optional=False), parent, name, recipe=recipe, progress=progress, **material
        )
    if result.record:
        steps = count(len(result.record["steps"]), "step")
        if watched := result.record.get("held_out"):
            steps = f"{watched['kept_step']:,} of {steps}, which did best on the held-out questions"
        words = f"{name} is in {result.folder}, after {steps}.\nNext: trimwick run --version {name}"
        print_result(result.to_json(), words, as_json)
