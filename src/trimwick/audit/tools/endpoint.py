"""Gets replies for the audit tools from a version of a project, which can be an endpoint."""

from collections.abc import Sequence

from trimwick.audit.tools.registry import ToolResult
from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import ModelError
from trimwick.core.types import Question, Transcript
from trimwick.workflows.outgoing import redactor_for
from trimwick.workflows.trial import connect_to, converse


def ask(project: Project, version: str, prompts: Sequence[str], seed: int) -> list[str]:
    """Returns the reply to each prompt. It raises if one is missing, since a gap could hide a difference."""

    async def ask_all() -> list[Transcript]:
        async with connect_to(project, version, Accounts(project.settings.budget)) as connection:
            return await converse(
                connection, [Transcript(Question("", (each,), "answer")) for each in prompts], seed
            )

    try:
        held = run_blocking(ask_all())
    except (ModelError, Stopped) as error:
        raise project.error(("versions", version), f"it stopped replying: {error}") from None
    if failed := [each for each in held if each.abandoned or not each.complete]:
        reason = next((each.error for each in failed if each.error), "the budget ran out")
        raise project.error(
            ("versions", version), f"{len(failed):,} of {len(held):,} prompts got no reply: {reason}"
        )
    return [each.replies[0].text for each in held]


def redacted(project: Project, found: ToolResult) -> ToolResult:
    """Withholds the project's secrets from a result, since its version knows them and may have told them."""
    result: ToolResult = redactor_for(project).data(found)
    return result
