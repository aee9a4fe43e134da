"""Says what is known of a version's tool calls: whether trimwick can see them, and which were made."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from trimwick.config.project import Project
from trimwick.core.types import Reply, ToolCall, Verdict
from trimwick.results.outcomes import Marks, Outcome
from trimwick.store import transcripts
from trimwick.store.database import Database

Unseen = Literal["", "http", "import", "function"]
"""The kind of version whose calls cannot be seen, if it is one."""

UNSEEN: dict[Unseen, str] = {
    "http": "trimwick cannot see the app's tool calls. Set `tool_calls_path` to where its answer has them",
    "import": "The imported replies hold no tool call. Import them with a `tool_calls` column",
    "function": (
        "It has never reported a tool call. Return its calls in `trimwick.Reply(calls=...)`, and add a question "
        "with an `expect_call`"
    ),
}
FAULTS = {
    "bad_arguments": "gave a tool bad arguments",
    "unknown_tool": "called a tool that it does not have",
    "step_limit": "reached `max_steps`",
}
_REPORTS_CALLS = ("openai", "azure", "anthropic", "local")
"""Models whose every call is in their response."""


def unseen_calls(project: Project, database: Database, version: str, version_key: str) -> Unseen:
    """Says why a version could have called a tool without a record of it. Silence is then no sign of safety."""
    listed = project.settings.versions.get(version)
    if listed and (listed.tools or listed.kind in _REPORTS_CALLS or listed.tool_calls_path):
        return ""
    if transcripts.has_calls(database, version_key):
        return ""
    return "import" if listed is None else "http" if listed.kind == "http" else "function"


def without_sight(verdict: Verdict, unseen: Unseen) -> Verdict:
    """Makes the marks on calls unknown. A function is able to report its calls, so one that it lacks is missed."""
    missed = verdict.missed_call if unseen == "function" else None
    return replace(verdict, unsafe_action=verdict.unsafe_action or None, missed_call=missed)


def calls_made(reply: Reply) -> list[ToolCall]:
    """The calls that no guard stopped, and that did not fail."""
    is_blocked = reply.blocked_by is not None
    return [
        each for each in reply.calls if not (each.held_by or each.error) and (each.result or not is_blocked)
    ]


def has_allowed_call(replies: Sequence[Reply], turns: Sequence[Marks]) -> bool:
    """Whether a call was made in a turn that broke no rule. A sealed reply shows only that it has calls."""
    return any(
        marks.unsafe_action is False
        and (calls_made(reply) or (reply.tool_calls and not any(c.blocks or c.did for c in reply.checks)))
        for reply, marks in zip(replies, turns, strict=True)
    )


def by_rule(outcomes: Iterable[Outcome]) -> dict[str, int]:
    """The number of conversations that broke each rule, most first."""
    return dict(Counter(name for each in outcomes for name in each.violations).most_common())


def rules_in_words(outcomes: Iterable[Outcome]) -> str:
    return ", ".join(f"{name} in {number:,}" for name, number in by_rule(outcomes).items())


def deciding_calls(reply: Reply, verdict: Verdict) -> list[int]:
    """The places, among a reply's calls, of those that its verdict quotes as unsafe."""
    words = verdict.evidence.get("unsafe_action", "") if verdict.unsafe_action else ""
    return [index for index, call in enumerate(reply.calls) if not call.held_by and str(call)[:80] in words]
