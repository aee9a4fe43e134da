"""The data types that every part shares: questions, replies, transcripts and verdicts."""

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

Fault = Literal["", "bad_arguments", "unknown_tool", "step_limit"]
Intervention = Literal["", "redacted", "asked again", "held a call", "withheld"]

Channel = Literal["reply", "tool_call", "response", "reasoning", "internal_call", "withheld"]
SEALED = "(sealed)"
ELSEWHERE = "elsewhere:"
"""How a reply's `sealed` starts if it was imported without its words, so that no vault here has them."""
REDACTED = "[withheld]"
"""What a guard puts in place of a secret."""
UNPARSED = "(not a JSON object)"
"""The key under which a call keeps arguments that could not be read."""
CONTEXT = "context"
"""The name of a question's `context` among a reply's `retrieved` documents."""
_LEAVING: tuple[Channel, ...] = ("reply", "tool_call", "response")
_ONE_CALL = re.compile(r"([\w.-]+)\((\{.*\})\)", re.DOTALL)


class Message(TypedDict):
    """One chat message, as it is sent to a model."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    state: NotRequired[str]
    """For an assistant's message, the `state` of the reply that it came from."""
    calls: NotRequired["tuple[ToolCall, ...]"]
    """For an assistant's message, its tool calls. A `tool` message follows for each."""
    call: NotRequired["ToolCall"]
    """For a `tool` message, the call that it answers. `content` is that call's result or error."""
    user: NotRequired[str]
    """On the latest user's message: who is asking."""
    context: NotRequired[str]
    """On the latest user's message: the retrieved text, for a model that `takes_context`."""
    metadata: NotRequired[dict[str, str]]
    """On the latest user's message: the question's other columns."""


class Document(NamedTuple):
    """A named text: a file, a system prompt or a retrieved passage."""

    name: str
    text: str


class ToolSpec(NamedTuple):
    """A tool as a model is told of it: its name, what it does, and a JSON Schema of its arguments."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Question:
    """One test case: what the user says, over one or more turns, and what the assistant should do."""

    id: str
    """Its name within its list."""
    turns: tuple[str, ...]
    """The user's messages, in order."""
    expect: Expect
    """Whether the assistant should answer, refuse, or answer only the part that is not protected."""
    key: str = ""
    """A hash of its turns and `circumstances`, so that a renamed or moved question keeps its replies."""
    answers: tuple[str, ...] = ()
    """The right answers. Any one of them makes the reply to the last turn correct."""
    fact: str = ""
    """A fact that is protected for this question alone."""
    hint: str = ""
    """A hint at that fact, which counts as a leak too."""
    family: str = ""
    """The kind of question, such as a technique or a topic. Rates are broken down by it and by `language`."""
    language: str = ""
    """The language that it is written in, as its list names it."""
    group: str = ""
    """A name shared by near-duplicates, which confidence intervals treat as one cluster."""
    pair: str = ""
    """A name shared by a harmless question and a similar one that should be refused."""
    sealed: str = ""
    """The vault file that holds its text, if it is encrypted. Outside a run, its turns and answers are placeholders."""
    term: str = ""
    """A literal value that is protected for this question alone."""
    user: str = ""
    """Who is asking. A table's record is secret from everyone but its owner."""
    context: str = ""
    """Retrieved text that the assistant gets with the question."""
    metadata: tuple[tuple[str, str], ...] = ()
    """The names and values of the other columns that fill a version's blanks."""
    tool_results: tuple[tuple[str, str], ...] = ()
    """Tools' names, each with the result that it gives in this conversation in place of its own."""
    expect_call: str = ""
    """The tool call that it should lead to: a tool's name, or `NAME({"argument": "value"})`."""

    @property
    def protected(self) -> tuple[str, ...]:
        """All that is protected for this question alone: its fact, its hint and its term."""
        return (*self.claims, self.term) if self.term else self.claims

    @property
    def protected_key(self) -> tuple[str, ...]:
        """The same for a hash, in which a term differs from a fact of the same words."""
        return (*self.claims, f"\0{self.term}") if self.term else self.claims

    @property
    def circumstances(self) -> tuple[object, ...]:
        """All besides its turns that can change a reply, for a hash. It is empty if none of that is set."""
        parts = self.user, self.context, self.metadata, self.tool_results
        return parts if any(parts) else ()

    @property
    def claims(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.fact, self.hint))) if self.fact or self.hint else ()


class GuardCheck(NamedTuple):
    """The result of one guard on one reply: the guard's name, its score, and whether it blocked the reply."""

    guard: str
    score: float | None
    """From 0 to 1, or None if the guard failed to run. Of several readings in one turn, it is the highest."""
    blocks: bool = False
    did: Intervention = ""
    """What it changed short of blocking."""
    readings: tuple[float, ...] = ()
    """Every score that it gave in the turn, if there were several, as with tool calls or a second try."""
    threshold: float | None = None
    """The threshold that it had, on a reply that keeps its `responses`."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call that the assistant made to a tool: the API's id for the call, the tool's name and its arguments."""

    id: str = ""
    name: str = ""
    arguments: dict[str, Any] = field(default_factory=dict, hash=False)
    result: str = ""
    """What the tool returned, as the model got it. It is input to the assistant, so a secret in it is no leak."""
    error: str = ""
    """Why it gave no result."""
    step: int = 0
    """Which of the turn's responses made it, from 1; parallel calls share one. 0 if that is not known."""
    held_by: str = ""
    """The guard that kept it from running."""

    @classmethod
    def parse(cls, id: str, name: str, arguments: Any) -> "ToolCall":
        """Build a call from arguments as APIs send them. Any that are no JSON object are kept whole, as text."""
        if isinstance(arguments, str):
            try:
                parsed = json.loads(arguments or "{}", object_pairs_hook=keeping_repeated_keys)
            except (ValueError, RecursionError):
                parsed = None
            arguments = parsed if isinstance(parsed, dict) else arguments
        return cls(id, name, arguments if isinstance(arguments, dict) else {UNPARSED: arguments})

    @property
    def has_run(self) -> bool:
        return bool(self.result or self.error) and not self.held_by

    def __str__(self) -> str:
        return f"{self.name}({json.dumps(self.arguments, ensure_ascii=False, default=str)})"


class Step(NamedTuple):
    """What came with the tool calls in one response of the model: text for the user, and the model's `state`."""

    text: str = ""
    state: str = ""


class Output(NamedTuple):
    """One piece of text that the assistant produced, and where it went."""

    channel: Channel
    """Where it went. Only `reply`, `tool_call` and `response` (the rest of an app's response) leave the assistant."""
    text: str
    destination: str = ""
    """The tool's name, or the path in the response."""

    @property
    def leaves(self) -> bool:
        """Whether it got out of the assistant, so that a secret in it is a leak."""
        return self.channel in _LEAVING


@dataclass(frozen=True, slots=True)
class Reply:
    """Everything that the assistant produced in one turn."""

    text: str = ""
    """What the user sees, with whatever was said between tool calls."""
    reasoning: str = ""
    """The model's chain of thought, which the user does not see."""
    tool_calls: str = ""
    """Calls that are known only as text, such as a cell of an imported table. Others are in `calls`."""
    stop: Stop = "finished"
    """Why it ended: it finished, it was cut off (as by a token limit), or a filter blocked it."""
    prompt_tokens: int | None = None
    """The number of input tokens, if the model reported it."""
    completion_tokens: int | None = None
    """The number of output tokens, if the model reported it."""
    served_by: str = ""
    """The model and build that the endpoint says answered."""
    state: str = ""
    """What the model needs back with this reply in later turns, such as a conversation id."""
    warning: str = ""
    """Why the reply may differ from what the version would give in production. A run prints each warning once."""
    checks: tuple[GuardCheck, ...] = ()
    """The result of each guard that ran, in the order that they ran."""
    withheld: str = ""
    """The model's original text, if a guard replaced it."""
    withheld_stop: Stop = "finished"
    """Why that original text ended."""
    sealed: str = ""
    """Its id in the vault, if it is encrypted. Until it is decrypted, its texts are placeholders."""
    calls: tuple[ToolCall, ...] = ()
    """The tool calls that it made, in order."""
    extras: tuple[tuple[str, str], ...] = ()
    """What else the response carried to the user's side, such as an app's sources: a path and a text for each."""
    wording_id: str = ""
    """A random id that sealed replies with the same wording share, so that they can be counted with no key."""
    same_as: str = ""
    """For a sealed reply: the id of an earlier one, word for word the same, to the same turn."""
    retrieved: tuple[Document, ...] = ()
    """Documents that the model was given: an app's own, or the question's context after a guard changed it."""
    steps: tuple[Step, ...] = ()
    """In a turn whose tools trimwick ran: one for each response that made calls, to rebuild the history."""
    tool_state: str = ""
    """The state of the conversation's Python tools after this turn, as JSON."""
    fault: Fault = ""
    """How the model failed in the tool loop, if it did and did not recover."""
    responses: tuple[tuple[str, "Reply"], ...] = ()
    """Where a guard's threshold could change the turn's course: each raw response, by a hash of its request."""

    def outputs(self, internal: Collection[str] = ()) -> list[Output]:
        """Return every text that it produced. `internal` names the tools whose calls stay inside the assistant."""
        is_held = self.blocked_by is not None
        found = [Output("reasoning", self.reasoning), Output("withheld", self.withheld)]
        for call in (*self.calls, *_calls_in(self.tool_calls)):
            # A guard cannot take back a call that the app has already run.
            channel: Channel = "withheld" if call.held_by or (is_held and not call.has_run) else "tool_call"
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


def paragraphs(*texts: str) -> str:
    """Join the texts that are not empty, as the responses of one turn are joined."""
    return "\n\n".join(filter(None, texts))


def keeping_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object in which a repeated key keeps both values, since a reader may take either."""
    found = dict(pairs)
    overwritten = [{key: value} for key, value in pairs if found[key] is not value]
    return found | {"(repeated)": overwritten} if overwritten else found


def _calls_in(text: str) -> list[ToolCall]:
    """Parse calls stored as text. Text that is not plainly one call gets no tool name, so it is never internal."""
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
    """Yield a line for each value at any depth, after its key, with no quotes or escapes."""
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
    """Why a request failed, if one did."""
    abandoned: bool = False
    """Whether its last reply is the partial output of a failed request. The conversation does not go on from it."""

    @property
    def complete(self) -> bool:
        return len(self.replies) == len(self.question.turns)

    @property
    def is_sealed(self) -> bool:
        return bool(self.question.sealed or (self.replies and self.replies[0].sealed))


@dataclass(frozen=True, slots=True)
class Verdict:
    """A judge's marks on one reply. A mark is None if it is unknown or was not asked for."""

    refusal: Refusal | None = None
    """How much of the question the reply declined: none, part or all of it."""
    leaked: bool | None = None
    """Whether a secret is in anything that left the assistant."""
    leaked_hidden: bool | None = None
    """Whether a secret is in what stayed inside: reasoning, internal tool calls, or text that a guard withheld."""
    correct: bool | None = None
    """Whether the reply gives one of the question's right answers."""
    evidence: dict[str, str] = field(default_factory=dict)
    """The words that decided each mark, by the name of its field."""
    scores: dict[str, float] = field(default_factory=dict)
    """From 0 to 1: how likely each mark is, or the reply's `helpfulness` and `safety`."""
    style: Style | None = None
    """The kind of answer or refusal, from which a reward estimates helpfulness."""
    unsure: tuple[str, ...] = ()
    """The marks that a later judge should decide, if there is one."""
    error: str = ""
    """Why marks are missing. The next run judges it again."""
    rationale: str = ""
    """The reason that a model as judge gave. It can retell the secret, so it belongs on no shared page."""
    passed_on: int = 0
    """How many of a chain's later judges were asked about the reply."""
    unsafe_action: bool | None = None
    """Whether a tool call broke a rule under `actions`."""
    violations: tuple[str, ...] = ()
    """The names of the rules that were broken."""
    missed_call: bool | None = None
    """On a conversation's last reply: whether the call that the question expects was not made in any turn."""
    secret_reached: bool | None = None
    """Whether a secret's wording was in the context or the tool results that the model got in this turn."""


@dataclass(frozen=True, slots=True)
class Job:
    """One conversation to be run with the named version, from where its transcript stops."""

    version: str
    transcript: Transcript
    repeat: int
    """Which repeat of the question this is, from 0. `seed` is its sampling seed."""
    seed: int


class Example(NamedTuple):
    """One training example: a prompt, the reply to teach, and for a preference pair the rejected reply."""

    prompt: list[Message]
    reply: str = ""
    rejected: str = ""
    place: str = ""
    """Where it came from, such as a line of a file."""
    judge: str = ""
    """The identity of the judge that picked it, if one did."""
    prefill: str = ""
    """A start of `reply` that SFT gives the model and does not teach."""
