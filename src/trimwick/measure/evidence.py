"""What is known of one version, besides its rates."""

from dataclasses import dataclass, field
from typing import Any

from trimwick.core.wording import age, moment
from trimwick.measure.outcomes import Outcome
from trimwick.measure.records import Record
from trimwick.store import runs
from trimwick.store.database import Database


@dataclass
class Evidence:
    imported: bool
    key: str
    """The version's identity."""
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict, repr=False)
    """By list."""
    earlier: dict[str, list[Outcome]] = field(default_factory=dict, repr=False)
    """By list, the conversations under this identity that were asked again since."""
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
    reviewed: list[Outcome] = field(default_factory=list, repr=False)
    """The conversations that people marked."""
    stale: list[str] = field(default_factory=list)
    """The lists whose latest run did not ask the app as it then was."""
    text_only: int = 0
    """Conversations from before the whole of an `http` app's answer was kept."""
    labelled: set[str] = field(default_factory=set)
    """The marks that came with imported replies, in place of the judge's."""
    has_own_facts: bool = False
    has_reasoned: bool = False

    def add(self, record: Record, *, counted_before: bool) -> None:
        outcome, transcript = record.outcome, record.transcript
        (self.earlier if record.is_earlier else self.outcomes).setdefault(record.list_name, []).append(
            outcome
        )
        self.has_own_facts |= bool(transcript.question.claims)
        if counted_before:
            return
        if outcome.review:
            self.reviewed.append(outcome)
        self.unjudged += record.awaits_judge
        if outcome.only is not None:
            return
        self.errors += bool(transcript.error)
        self.left_out += outcome.left_out
        self.unasked += not (transcript.complete or transcript.error or outcome.left_out)
        for reply in transcript.replies:
            self.replies += 1
            self.guard_faults += bool(reply.checks) and reply.broke_a_guard
            self.has_reasoned |= bool(reply.reasoning)
            self.prompt_tokens += reply.prompt_tokens or 0
            self.completion_tokens += reply.completion_tokens or 0
        if transcript.replies and record.asked_at:
            self.oldest = min(self.oldest or record.asked_at, record.asked_at)
            self.newest = max(self.newest or record.asked_at, record.asked_at)

    def read_freshness(self, database: Database) -> None:
        self.stale = [name for name in self.outcomes if runs.freshness(database, self.key, name).stale]

    @property
    def marks_by_people(self) -> tuple[int, int]:
        """How many marks are people's, and how many of those differ from the judge's."""
        pairs = [
            pair
            for each in self.reviewed
            if each.review
            for pair in zip(each.review.people, each.review.judge, strict=True)
            if pair[0] is not None
        ]
        return len(pairs), sum(people != judge for people, judge in pairs)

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
        marks, overruled = self.marks_by_people
        people = {"marks_by_people": marks, "judge_overruled": overruled}
        return {name: getattr(self, name) for name in names} | people | {"stale_lists": self.stale}
