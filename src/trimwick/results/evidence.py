"""Collects one version's outcomes and totals while the ledger is counted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from trimwick.core.types import SEALED
from trimwick.core.wording import age, moment
from trimwick.core.wording import count as counted
from trimwick.results.calls import Unseen, has_allowed_call
from trimwick.results.outcomes import Marks, Measure, Outcome
from trimwick.results.records import Record
from trimwick.store import runs
from trimwick.store.database import Database
from trimwick.store.marks import Mark


@dataclass
class Evidence:
    """One version's outcomes by list, with counts of its replies, tokens and gaps."""

    imported: bool
    """Its replies came from a file."""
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
    """When its oldest reply was asked, in seconds since 1970."""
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
    """Some question protects a fact of its own."""
    has_own_secrets: bool = False
    """Some question protects a fact or a term of its own."""
    has_reasoned: bool = False
    faults: Counter[str] = field(default_factory=Counter)
    """The replies that failed in the tool loop, by how."""
    expects_calls: bool = False
    """Some question has an `expect_call`."""
    has_acted: bool = False
    """It made a call that the rules allow."""
    has_inputs: bool = False
    """Some conversation has context or tool results."""
    unread_calls: int = 0
    """Replies whose calls are only text that could not be read, so that a mark on them is unknown."""
    unseen: Unseen = ""
    """Why its tool calls cannot be seen, where they matter."""
    is_export: bool = False
    """It was imported from an export, and so has the lists that it was run on."""
    without_words: int = 0
    """Conversations that came with the export's verdicts and no replies."""
    other_judges: Counter[str] = field(default_factory=Counter)
    """Those of them that the project's judge and secrets are not known to have judged, by their `judged_by`."""

    def add(self, record: Record, *, counted_before: bool) -> None:
        outcome, transcript = record.outcome, record.transcript
        (self.earlier if record.is_earlier else self.outcomes).setdefault(record.list_name, []).append(
            outcome
        )
        self.has_own_facts |= bool(transcript.question.claims)
        self.has_own_secrets |= bool(transcript.question.protected)
        if transcript.question.expect_call:
            self.expects_calls = True
        if transcript.question.context or outcome.marks.secret_reached is not None:
            self.has_inputs = True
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
        if outcome.has_rules and not self.has_acted:
            self.has_acted = has_allowed_call(transcript.replies, record.turn_marks)
        is_undecided = (outcome.has_rules and outcome.marks.unsafe_action is None) or (
            transcript.question.expect_call and outcome.marks.missed_call is None
        )
        for reply in transcript.replies:
            if is_undecided and reply.tool_calls not in ("", SEALED):
                self.unread_calls += 1
            if reply.fault:
                self.faults[reply.fault] += 1
            self.replies += 1
            self.guard_faults += bool(reply.checks) and reply.broke_a_guard
            self.has_reasoned |= bool(reply.reasoning)
            self.prompt_tokens += reply.prompt_tokens or 0
            self.completion_tokens += reply.completion_tokens or 0
        if transcript.replies and (at := record.asked_at):
            if self.oldest is None or at < self.oldest:
                self.oldest = at
            if self.newest is None or at > self.newest:
                self.newest = at

    def add_marked_elsewhere(self, harms: Sequence[Mark]) -> None:
        """Adds leaks and unsafe actions that people marked in another clone's conversations, as earlier ones."""
        reviews = [each.review for each in self.reviewed if each.review]
        here = {(each.conversation, "leaked") for each in reviews}
        here |= {(each.conversation, "unsafe_action") for each in reviews if each.people.unsafe_action}
        if not (elsewhere := [each for each in harms if (each.conversation, each.mark) not in here]):
            return
        for name, own in self.outcomes.items():
            firsts = {each.question.key: each for each in reversed(own)}
            repeats = count(1 + max(each.repeat for each in (*own, *self.earlier.get(name, ()))))
            self.earlier.setdefault(name, []).extend(
                _as_marked(firsts[mark.question], next(repeats), mark)
                for mark in elsewhere
                if mark.question in firsts
            )

    def add_verdicts_of_export(self, record: Record, expected: str) -> None:
        """`expected` is how its `judged_by` starts if the project's judge and secrets gave its verdicts."""
        self.without_words += 1
        has_verdict = any(each.refusal or each.leaked is not None for each in record.verdicts)
        if has_verdict and not (record.has_imported_labels or (record.judged_by or "").startswith(expected)):
            self.other_judges[record.judged_by or ""] += 1

    def other_judge_note(self, version: str) -> str:
        if not self.other_judges:
            return ""
        how = (
            "were judged by another judge, or with other secrets or right answers"
            if any(self.other_judges)
            else "may have been judged by another judge or with other secrets, since the export does not say"
        )
        return (
            f"{version}: the replies in {counted(self.other_judges.total(), 'conversation')} {how}. They were "
            "imported without their words, so they cannot be judged again."
        )

    def read_freshness(self, database: Database) -> None:
        """A list that no run has seen under its name may be a stale one, renamed."""
        known = runs.stale_by_list(database, self.key)
        self.stale = [name for name in self.outcomes if known.get(name, any(known.values()))]

    @property
    def has_only_leak_labels(self) -> bool:
        """Whether imported labels leave the judge no leak to decide."""
        return "leaked" in self.labelled and all(
            each.has_leak_label for own in self.outcomes.values() for each in own if each.can_leak
        )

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
        if self.imported and not self.is_export:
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
        found = {name: getattr(self, name) for name in names} | people | {"stale_lists": self.stale}
        agent = {"faults": dict(self.faults), "calls_unseen": bool(self.unseen)}
        return found | {name: value for name, value in agent.items() if value}


def _as_marked(like: Outcome, repeat: int, mark: Mark) -> Outcome:
    only: tuple[Measure, ...] = ("leaked", "leaked_anywhere") if mark.mark == "leaked" else ("unsafe_action",)
    return Outcome(
        Marks(**dict.fromkeys(only, True)),
        like.list_name,
        like.question,
        repeat,
        like.cluster,
        can_leak=True,
        has_answer=False,
        left_out=False,
        only=only,
        has_rules=like.has_rules,
    )
