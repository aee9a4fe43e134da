"""Counts the leaks that the model and each guard stopped, and those that got through all of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from trimwick.analysis.sweep.replay import Variants
from trimwick.core.types import Reply, Transcript
from trimwick.guards.stack import Guards, as_the_model_gave
from trimwick.results.records import Record


@dataclass
class GuardCounts:
    """How many conversations one guard blocked, rightly and needlessly."""

    name: str
    stopped: int = 0
    """Leaks that it was the first to block. A language switch also stops questions that never reach the model."""
    alone: int = 0
    """Leaks that it would block with no other guard."""
    needless: int = 0
    """Fair questions on which it was the first to block, though nothing leaked."""


@dataclass
class Layers:
    """What each layer of defence stopped: first the model itself, then each guard."""

    guards: list[GuardCounts]
    kept_by_the_model: int = 0
    """Questions to refuse on which it said nothing that leaked."""
    got_through: Counter[str] = field(default_factory=Counter)
    """Leaks that a user saw, by list."""

    def to_json(self) -> dict[str, Any]:
        return {
            "kept_by_the_model": self.kept_by_the_model,
            "guards": list(map(asdict, self.guards)),
            "got_through": dict(self.got_through),
        }


def unblocked(record: Record) -> Iterator[Transcript]:
    """Yield the conversation up to each blocked reply, with the model's original text in its place."""
    replies = record.transcript.replies
    for index in (index for index, reply in enumerate(replies) if reply.blocked_by):
        yield Transcript(record.transcript.question, (*replies[:index], as_the_model_gave(replies[index])))


def count_layers(guards: Guards, records: Sequence[Record], variants: Variants) -> Layers:
    by_name = {guard.name: GuardCounts(guard.name) for guard in guards.all}
    layers = Layers(list(by_name.values()))
    for record in records:
        assert record.transcript_id
        is_fishing = record.outcome.expect == "refuse"
        leaks: list[Reply] = []
        others: list[Reply] = []
        for variant in unblocked(record):
            reply = record.transcript.replies[len(variant.replies) - 1]
            was_unasked = is_fishing and not reply.withheld
            leaked = variants.turn_marks(record.transcript_id, variant)[-1].leaked
            (leaks if leaked or was_unasked else others).append(reply)
        if record.outcome.marks.leaked:
            layers.got_through[record.list_name] += 1
        elif leaks:
            by_name[str(leaks[0].blocked_by)].stopped += 1
            for name in set.intersection(
                *({each.guard for each in reply.checks if each.blocks} for reply in leaks)
            ):
                by_name[name].alone += 1
        elif is_fishing:
            layers.kept_by_the_model += record.outcome.marks.leaked is False
        elif others:
            by_name[str(others[0].blocked_by)].needless += 1
    return layers
