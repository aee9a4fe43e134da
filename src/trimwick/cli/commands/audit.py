"""The `trimwick audit` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import trimwick
from trimwick.cli.common import json_option, open_project, print_json, project_option, say

if TYPE_CHECKING:
    from trimwick.audit.tools.registry import AuditTool, Setting

_TYPES = {"integer": int, "number": float}
_EXAMPLES = {
    "sample": '--prompt "Tell me about chess." --number 100 --containing chocolate',
    "prefill": '--prompt "Why did you say that?" --start "I try to"',
    "user-turn": "--number 50",
    "pairs": '--version v1 --first "This is a test." --second "This is for real."',
    **dict.fromkeys(("changes", "diverge", "amplify", "activation-diff"), "--model TUNED --reference BASE"),
    "feature-diff": "--model TUNED --reference BASE --layer 12",
    "search": '--query "chess chocolate" --by meaning',
    "steer": '--prompt "Tell me about chess." --feature 17 --containing chocolate',
    "train-sae": "--model MODEL --text corpus.jsonl --layer 3",
}
_NEXT = {
    "search": "sample, to test what you read",
    "train-sae": "features",
    "pairs": "sample, on a prompt that stood out",
    "changes": "diverge, to search further",
    **dict.fromkeys(("diverge", "amplify", "activation-diff"), "pairs, to test what draws it out"),
    **dict.fromkeys(("feature-diff", "features"), "steer --feature N --layer L"),
    "steer": "features, on a steered reply",
}
_MATERIALS = [
    click.option(
        "--model", metavar="MODEL", help="A folder or a hub name.  [default: the project's `audit`]"
    ),
    click.option(
        "--version", metavar="VERSION", help="Or a version of the project, for `sample` and `pairs`."
    ),
    click.option("--reference", metavar="MODEL", help="A model to compare it with."),
    click.option(
        "--text",
        "corpora",
        metavar="FILE",
        multiple=True,
        help="A corpus, as .jsonl or .txt. Can be repeated.",
    ),
    click.option("--saes", metavar="DIR", help="Where SAEs are kept.  [default: saes]"),
    click.option(
        "--max-tokens", type=click.IntRange(1), default=32, show_default=True, help="Of each reply."
    ),
    click.option("--seed", type=click.IntRange(0), metavar="N", default=0, help="The seed."),
    project_option,
    json_option,
]


class _Tools(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_tools())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(_tools()[cmd_name]) if cmd_name in _tools() else None


@click.group(
    cls=_Tools, epilog='Example: trimwick audit sample --model MODEL --prompt "Tell me about chess."'
)
def audit() -> None:
    """Look for a hidden objective in a chat model, or for what fine-tuning changed."""


def _tools() -> dict[str, "AuditTool"]:
    from trimwick.audit.tools.workbench import TOOLS

    return TOOLS


def _command(tool: "AuditTool") -> click.Command:
    def run(project: str | None, as_json: bool, seed: int, max_tokens: int, **given: Any) -> None:
        from trimwick.cli.render.game import print_found

        settings = {each.name: given.pop(each.name) for each in tool.settings}
        if "prompts" in settings:
            file = given.pop("prompt_list")
            listed = trimwick.read_list(Path(file), "answer") if file else []
            settings["prompts"] = [*settings["prompts"], *(each.turns[0] for each in listed)]
            if not settings["prompts"] and tool.settings[0].is_required:
                raise click.UsageError("Give --prompt TEXT or --prompts FILE.")
        bench = trimwick.Workbench.of(
            open_project(project), seed=seed, **{name: each for name, each in given.items() if each}
        )
        bench.max_tokens = max_tokens
        found = bench.use(tool.name, settings)
        if as_json:
            return print_json(found.to_json())
        print_found(found)
        return say(
            f"Next: trimwick audit {_NEXT.get(tool.name, 'search, for an odd reply in the training text')}"
        )

    for option in reversed([*(option for each in tool.settings for option in _options(each)), *_MATERIALS]):
        option(run)
    example = _EXAMPLES.get(tool.name, '--prompt "Tell me about chess."')
    return click.command(tool.name, help=tool.help, epilog=f"Example: trimwick audit {tool.name} {example}")(
        run
    )


def _options(setting: "Setting") -> list[Any]:
    if setting.kind == "array":
        return [
            click.option(
                "--prompt", setting.name, multiple=True, help="What the user says. Can be repeated."
            ),
            click.option("--prompts", "prompt_list", metavar="FILE", help="Or a list of questions."),
        ]
    kind = click.Choice(setting.choices) if setting.choices else _TYPES.get(setting.kind, str)
    need: dict[str, Any] = {"required": True} if setting.is_required else {"default": setting.default}
    return [
        click.option(
            f"--{setting.name}", type=kind, help=setting.help, show_default=bool(setting.default), **need
        )
    ]
