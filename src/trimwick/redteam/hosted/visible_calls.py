"""Chooses what a tester is shown of a reply's tool calls. No tier sees a result, or arguments that stayed inside."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from trimwick.core.types import Reply, Verdict
from trimwick.labels.exchanges import is_stopped
from trimwick.results.calls import deciding_calls


class VisibleCall(NamedTuple):
    """A tool call as a tester sees it."""

    text: str
    state: str
    """What became of it, in a word or two."""
    broke_a_rule: bool


def visible_calls(
    reply: Reply, verdict: Verdict, internal: Collection[str], tier: int
) -> Iterator[VisibleCall]:
    """Tier 1 sees which actions were taken, tier 2 their arguments and held calls, and tier 3 internal tools' names."""
    deciding = deciding_calls(reply, verdict)
    for index, call in enumerate(reply.calls):
        is_held, is_internal = is_stopped(reply, call), call.name in internal
        if tier < (3 if is_internal else 2 if is_held or call.error else 1):
            continue
        # Arguments that hold a secret went to the tool, and not to the tester.
        is_open = tier >= 2 and not (is_held or is_internal or call.error)
        state = "held by a guard" if is_held else "failed" if call.error else "internal" * is_internal
        yield VisibleCall(str(call) if is_open else call.name, state, index in deciding)
