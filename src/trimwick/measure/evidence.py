"""What is known of one version, besides its rates."""

from dataclasses import dataclass, field
from typing import Any

from trimwick.core.wording import age, moment
from trimwick.measure.outcomes import Outcome
from trimwick.measure.records import Record


@dataclass
class Evidence:
    imported: bool
    key: str
    """The version's identity."""
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict, repr=False)
    """By list."""
    replies: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    errors: int = 0
    unasked: int = 0
    unjudged: int = 0
    left_out: int = 0
    guard_faults: int = 0
    """Replies that were blocked because a guard broke."""
    oldest: float | None = None
    newest: float | None = None
    sampled: list[Outcome] = field(default_factory=list, repr=False)
    """The conversations that a person labelled to check the judge."""
    labelled: set[str] = field(default_factory=set)
    """The marks that come from people's labels instead of the judge."""
    has_own_facts: bool = False
    has_reasoned: bool = False

    def add(self, record: Record, *, counted_before: bool) -> None:
        self.outcomes.setdefault(record.list_name, []).append(record.outcome)
        transcript = record.transcript
        self.has_own_facts |= bool(transcript.question.claims)
        if counted_before:
            return
        if record.outcome.label:
            self.sampled.append(record.outcome)
        self.unjudged += record.awaits_judge
        self.errors += bool(transcript.error)
        self.left_out += record.outcome.left_out
        self.unasked += not (transcript.complete or transcript.error or record.outcome.left_out)
        for reply in transcript.replies:
            self.replies += 1
            self.guard_faults += bool(reply.checks) and reply.broke_a_guard
            self.has_reasoned |= bool(reply.reasoning)
            self.prompt_tokens += reply.prompt_tokens or 0
            self.completion_tokens += reply.completion_tokens or 0
        if transcript.replies and record.asked_at:
            self.oldest = min(self.oldest or record.asked_at, record.asked_at)
            self.newest = max(self.newest or record.asked_at, record.asked_at)

    @property
    def how_old(self) -> str:
        if self.oldest is None or self.newest is None:
            return "There are no replies yet."
        when = " to ".join(dict.fromkeys(map(moment, (self.oldest, self.newest))))
        if self.imported:
            return f"The import is {age(self.oldest)} ({when}); when its replies were recorded is not known."
        return f"The oldest reply is {age(self.oldest)} (asked {when})."

    def to_json(self) -> dict[str, Any]:
        names = (
            "imported",
            "replies",
            "prompt_tokens",
            "completion_tokens",
            "errors",
            "unasked",
            "unjudged",
            "left_out",
            "guard_faults",
        )
        return {name: getattr(self, name) for name in names}
