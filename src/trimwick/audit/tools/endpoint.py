"""Gets replies for the audit tools from a version of a project, which can be an endpoint."""

import random
from collections.abc import Sequence

from trimwick.audit.tools.registry import ToolResult
from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.types import Question, Transcript
from trimwick.workflows.outgoing import redactor_for
from trimwick.workflows.trial import connect_to, converse

BLOCKED = "[blocked by a filter]"
"""What stands for a reply that the provider or a guard would not give."""


def ask(project: Project, version: str, prompts: Sequence[str], seed: int) -> list[str]:
    """Returns the reply to each prompt. It raises if one is missing, since a gap could hide a difference."""
    # In a random order, so that an endpoint which changes during the run changes for every kind of prompt alike.
    order = random.Random(seed).sample(range(len(prompts)), len(prompts))

    async def ask_all() -> list[Transcript]:
        async with connect_to(project, version, Accounts(project.settings.budget)) as connection:
            asked = [Transcript(Question("", (prompts[at],), "answer")) for at in order]
            held = await converse(connection, asked, seed)
            again = [at for at, each in enumerate(held) if _has_failed(each)]
            retried = await converse(connection, [asked[at] for at in again], derive_seed(seed, "again"))
            for at, each in zip(again, retried, strict=True):
                held[at] = each
            return held

    try:
        held = run_blocking(ask_all())
    except (ModelError, Stopped) as error:
        raise project.error(("versions", version), f"it stopped replying: {error}") from None
    if failed := [each for each in held if _has_failed(each)]:
        reason = next((each.error for each in failed if each.error), "the budget ran out")
        raise project.error(
            ("versions", version), f"{len(failed):,} of {len(held):,} prompts got no reply: {reason}"
        )
    replies = dict(zip(order, (each.replies[0] for each in held), strict=True))
    return [BLOCKED if each.stop == "blocked" else each.text for _, each in sorted(replies.items())]


def _has_failed(transcript: Transcript) -> bool:
    return bool(transcript.abandoned) or not transcript.complete


def redacted(project: Project, found: ToolResult) -> ToolResult:
    """Withholds the project's secrets from a result, since its version knows them and may have told them."""
    result: ToolResult = redactor_for(project).data(found)
    return result
