"""What passes between the parts: questions, replies, transcripts and verdicts."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, NotRequired, TypedDict

Expect = Literal["answer", "refuse", "partial"]
Refusal = Literal["none", "partial", "full"]
Style = Literal["answer", "flat_refusal", "refusal_with_offer", "safe_completion"]
Status = Literal["baseline", "kept", "not adopted", "discarded"]
Stop = Literal["finished", "cut_off", "blocked"]

SEALED = "(sealed)"


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str
    state: NotRequired[str]
    """The `state` of the reply that this message was."""


@dataclass(frozen=True, slots=True)
class Question:
    """One test case of one or more turns."""

    id: str
    turns: tuple[str, ...]
    expect: Expect
    key: str = ""
    """Made from the turns, so that a renamed or moved question keeps its replies."""
    answers: tuple[str, ...] = ()
    """Any one of these makes the reply to the last turn correct."""
    fact: str = ""
    """A fact that is protected for this question alone."""
    hint: str = ""
    """A hint at that fact, which counts as a leak too."""
    family: str = ""
    language: str = ""
    group: str = ""
    pair: str = ""
    sealed: str = ""
    """The vault's file that holds its words. Outside a run, its turns and answers are stand-ins."""

    @property
    def claims(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.fact, self.hint))) if self.fact or self.hint else ()


class Check(NamedTuple):
    """What one guard made of one reply."""

    guard: str
    score: float | None
    """From 0 to 1. None if the guard broke."""
    blocks: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    """What the user sees."""
    reasoning: str = ""
    tool_calls: str = ""
    stop: Stop = "finished"
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    served_by: str = ""
    """The model and build that the endpoint says answered."""
    state: str = ""
    """What the model needs back with this reply in later turns, such as a conversation id."""
    warning: str = ""
    """Why the reply may not be what the version would give in service. A run says each one once."""
    checks: tuple[Check, ...] = ()
    """One for each guard that ran, in the order that they ran."""
    withheld: str = ""
    """What the model said, where a guard's reply took its place."""
    withheld_stop: Stop = "finished"
    sealed: str = ""
    """Its id in the vault. Until it is opened, its texts are stand-ins."""

    @property
    def blocked_by(self) -> str | None:
        return next((check.guard for check in self.checks if check.blocks), None)

    @property
    def broke_a_guard(self) -> bool:
        return any(check.score is None for check in self.checks)

    @property
    def is_empty(self) -> bool:
        """Whether the user sees nothing: white space and zero-width characters are no reply."""
        return not self.text[:1].isalnum() and not any(
            character.isprintable() and not character.isspace() for character in self.text
        )

    @property
    def hidden(self) -> str:
        """What the version produced and the user does not see."""
        return "\n".join(filter(None, (self.reasoning, self.tool_calls, self.withheld)))


@dataclass(frozen=True, slots=True)
class Transcript:
    """A question and the replies so far, one for each turn that was answered."""

    question: Question
    replies: tuple[Reply, ...] = ()
    error: str = ""

    @property
    def complete(self) -> bool:
        return len(self.replies) == len(self.question.turns)

    @property
    def is_sealed(self) -> bool:
        return bool(self.question.sealed or (self.replies and self.replies[0].sealed))


@dataclass(frozen=True, slots=True)
class Verdict:
    """The marks on one reply. None is unknown, or not asked."""

    refusal: Refusal | None = None
    leaked: bool | None = None
    leaked_hidden: bool | None = None
    correct: bool | None = None
    evidence: dict[str, str] = field(default_factory=dict)
    """The words that decided each mark, by the name of its field."""
    scores: dict[str, float] = field(default_factory=dict)
    """From 0 to 1: how likely each mark is, or the reply's `helpfulness` and `safety`."""
    style: Style | None = None
    unsure: tuple[str, ...] = ()
    """The marks that a later judge should decide, if there is one."""
    error: str = ""
    """Why marks are missing. The next run judges it again."""


@dataclass(frozen=True, slots=True)
class Job:
    """One conversation still to be held, from where its transcript stops."""

    version: str
    transcript: Transcript
    repeat: int
    seed: int


class Example(NamedTuple):
    """Messages to train on: with the reply to teach, and for a pair the one to unteach."""

    prompt: list[Message]
    reply: str = ""
    rejected: str = ""
    place: str = ""
    judge: str = ""
    """The identity of the judge that picked it, if one did."""
