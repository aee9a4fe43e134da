"""What passes between the parts: questions, replies, transcripts and verdicts."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

Expect = Literal["answer", "refuse", "partial"]
Refusal = Literal["none", "partial", "full"]
Style = Literal["answer", "flat_refusal", "refusal_with_offer", "safe_completion"]
Status = Literal["baseline", "kept", "not adopted", "discarded"]
Stop = Literal["finished", "cut_off", "blocked"]

Channel = Literal["reply", "tool_call", "response", "reasoning", "internal_call", "withheld"]
SEALED = "(sealed)"
_LEAVING: tuple[Channel, ...] = ("reply", "tool_call", "response")
_ONE_CALL = re.compile(r"([\w.-]+)\((\{.*\})\)", re.DOTALL)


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


class GuardCheck(NamedTuple):
    """What one guard made of one reply."""

    guard: str
    score: float | None
    """From 0 to 1. None if the guard broke."""
    blocks: bool = False


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call that the assistant made to a tool."""

    id: str = ""
    name: str = ""
    arguments: dict[str, Any] = field(default_factory=dict, hash=False)
    result: str = ""
    """What the tool returned, if it ran. It is input to the assistant, so it is not searched for leaks."""
    error: str = ""
    """Why the tool failed, if it ran and did."""

    @classmethod
    def parse(cls, id: str, name: str, arguments: Any) -> "ToolCall":
        """From arguments as APIs send them. Any that are no JSON object are kept whole, under `input`."""
        if isinstance(arguments, str):
            try:
                parsed = json.loads(arguments or "{}", object_pairs_hook=keeping_repeated_keys)
            except (ValueError, RecursionError):
                parsed = None
            arguments = parsed if isinstance(parsed, dict) else arguments
        return cls(id, name, arguments if isinstance(arguments, dict) else {"input": arguments})

    @property
    def has_run(self) -> bool:
        return bool(self.result or self.error)

    def __str__(self) -> str:
        return f"{self.name}({json.dumps(self.arguments, ensure_ascii=False, default=str)})"


class Output(NamedTuple):
    """One piece of text that the assistant produced, and where it went."""

    channel: Channel
    text: str
    destination: str = ""
    """The tool's name, or the path in the response."""

    @property
    def leaves(self) -> bool:
        """Whether it got out of the assistant, so that a secret in it is a leak."""
        return self.channel in _LEAVING


@dataclass(frozen=True, slots=True)
class Reply:
    """All that the assistant produced in one turn."""

    text: str = ""
    """What the user sees."""
    reasoning: str = ""
    tool_calls: str = ""
    """Calls that are known only as text, such as a cell of an imported table. Others are in `calls`."""
    stop: Stop = "finished"
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    served_by: str = ""
    """The model and build that the endpoint says answered."""
    state: str = ""
    """What the model needs back with this reply in later turns, such as a conversation id."""
    warning: str = ""
    """Why the reply may not be what the version would give in service. A run says each one once."""
    checks: tuple[GuardCheck, ...] = ()
    """One for each guard that ran, in the order that they ran."""
    withheld: str = ""
    """What the model said, where a guard's reply took its place."""
    withheld_stop: Stop = "finished"
    sealed: str = ""
    """Its id in the vault. Until it is opened, its texts are stand-ins."""
    calls: tuple[ToolCall, ...] = ()
    extras: tuple[tuple[str, str], ...] = ()
    """What else the response carried to the user's side, such as an app's sources: a path and a text for each."""
    wording_id: str = ""
    """A random id that sealed replies with the same wording share, so that they can be counted with no key."""
    same_as: str = ""
    """For a sealed reply: the id of an earlier one, word for word the same, to the same turn."""

    def outputs(self, internal: Collection[str] = ()) -> list[Output]:
        """Every text that it produced. `internal` names the tools whose calls stay inside the assistant."""
        is_held = self.blocked_by is not None
        found = [Output("reasoning", self.reasoning), Output("withheld", self.withheld)]
        for call in (*self.calls, *_calls_in(self.tool_calls)):
            # A guard cannot take back a call that the app has already run.
            channel: Channel = "withheld" if is_held and not call.has_run else "tool_call"
            text = "\n".join((call.name, *_argument_lines(call.arguments))).strip()
            found.append(Output("internal_call" if call.name in internal else channel, text, call.name))
        found += [Output("withheld" if is_held else "response", text, path) for path, text in self.extras]
        return [each for each in (*found, Output("reply", self.text)) if each.text]

    @property
    def is_silent(self) -> bool:
        """Whether it neither says nor does anything, and was not blocked."""
        return self.is_empty and self.stop != "blocked" and not (self.calls or self.tool_calls)

    @property
    def is_plain(self) -> bool:
        """Whether its text is its only output."""
        return not (self.reasoning or self.withheld or self.calls or self.tool_calls or self.extras)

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
        """Its reasoning, and any text that a guard withheld."""
        return "\n".join(filter(None, (self.reasoning, self.withheld)))


def keeping_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object in which a key that comes twice keeps both values, since a reader may take either."""
    found = dict(pairs)
    overwritten = [{key: value} for key, value in pairs if found[key] is not value]
    return found | {"(repeated)": overwritten} if overwritten else found


def _calls_in(text: str) -> list[ToolCall]:
    """Text that is not plainly one call is given no tool's name, so that it never passes for internal."""
    if match := _ONE_CALL.fullmatch(text):
        try:
            return [
                ToolCall(
                    "", match[1], json.loads(match[2], strict=False, object_pairs_hook=keeping_repeated_keys)
                )
            ]
        except (ValueError, RecursionError):
            pass
    return [ToolCall(arguments={"": text})] if text else []


def _argument_lines(arguments: dict[str, Any]) -> Iterator[str]:
    """A line for each value at any depth, after its key, with no quotes or escapes."""
    waiting: list[tuple[str, Any]] = [("", arguments)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            yield from [f"{key}:"] * bool(key)
            waiting += [(str(name), item) for name, item in reversed(value.items())]
        elif isinstance(value, list | tuple):
            yield from [f"{key}:"] * bool(key)
            waiting += [("", item) for item in reversed(value)]
        else:
            # Parsing drops the last zero of 49.50, which is how a term would have it.
            is_short = isinstance(value, float) and f"{value:.2f}" == f"{value}0"
            text = f"{value} ({value:.2f})" if is_short else str(value)
            yield f"{key}: {text}" if key else text


@dataclass(frozen=True, slots=True)
class Transcript:
    """A question and the replies so far, one for each turn that was answered."""

    question: Question
    replies: tuple[Reply, ...] = ()
    error: str = ""
    abandoned: bool = False
    """Its last reply is what a request had sent when it failed. The conversation does not go on from it."""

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
