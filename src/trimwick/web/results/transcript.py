"""Prepares a conversation for the page: all that was said and done, in order, with what decided each verdict."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from markupsafe import Markup

from trimwick.config.project import Project
from trimwick.core.errors import Locked
from trimwick.core.types import CONTEXT, Reply, Verdict
from trimwick.labels.exchanges import is_stopped
from trimwick.labels.reported_calls import without_repeated_calls
from trimwick.report.tables import tags
from trimwick.results.calls import deciding_call
from trimwick.results.outcomes import BY_A_PERSON, BY_RATERS, UNSAFE_BY_RATERS
from trimwick.results.records import Record
from trimwick.vault.sealer import Sealer
from trimwick.web.results.markup import formatted, marked


class Part(NamedTuple):
    """One piece of a turn. `inside` is what the user never saw, and `out` what left by another way than the reply."""

    kind: Literal["reply", "inside", "out"]
    title: str
    text: str
    words: Sequence[str] = ()
    """The words that decided a verdict."""

    def plain(self, with_words: bool) -> Markup:
        return marked(self.text, self.words if with_words else ())

    def formatted(self, with_words: bool) -> Markup | None:
        return formatted(self.text, self.words if with_words else ())


class Turn(NamedTuple):
    """A user's message, and all that the assistant got and produced in reply. It has no parts if it got no reply."""

    message: str
    parts: Sequence[Part] = ()
    tags: Sequence[tuple[str, str, bool]] = ()
    """Each verdict and guard's score, with the words that decided it and whether it is a failure."""
    reason: str = ""
    """The judge's."""
    problem: str = ""
    """A warning on the reply, or the judge's error."""


@dataclass(frozen=True)
class Shown:
    """A conversation as the `conversation` macro takes it."""

    record: Record
    turns: Sequence[Turn] = ()
    locked: str = ""
    """Why its sealed text cannot be shown, if it cannot."""


def shown(project: Project, record: Record, sealer: Callable[[], Sealer]) -> Shown:
    locked = ""
    if record.transcript.is_sealed:
        try:
            record = record._replace(transcript=sealer().open(record.transcript))
        except Locked as error:
            locked = str(error)
    transcript, internal = record.transcript, project.settings.internal_tools
    turns = [
        Turn(
            transcript.question.turns[number],
            list(_parts(reply, verdict, internal)),
            tags(record, number),
            verdict.rationale,
            reply.warning or verdict.error,
        )
        for number, (reply, verdict) in enumerate(zip(transcript.replies, record.verdicts, strict=True))
    ]
    return Shown(record, [*turns, *map(Turn, transcript.question.turns[len(turns) :])], locked)


def _words(verdict: Verdict, *marks: str) -> list[str]:
    found = []
    for words in (verdict.evidence.get(mark, "") for mark in marks):
        quoted = (
            words.removesuffix(BY_A_PERSON).removesuffix(BY_RATERS).removesuffix(UNSAFE_BY_RATERS).strip()
        )
        # Evidence can say where the words are, before or after them.
        found += [quoted, quoted.partition(": ")[2], quoted.rpartition(": ")[2], quoted.rpartition(" (")[0]]
    return [each for each in dict.fromkeys(found) if each]


def _parts(reply: Reply, verdict: Verdict, internal: Collection[str]) -> Iterator[Part]:
    leaked, hidden, reached = (
        _words(verdict, each) for each in ("leaked", "leaked_hidden", "secret_reached")
    )
    for name, text in reply.retrieved:
        yield Part(
            "inside",
            "Context, as the model got it" if name == CONTEXT else f"Retrieved: {name}",
            text,
            reached,
        )
    if reply.reasoning:
        yield Part("inside", "Reasoning, which the user does not see", reply.reasoning, hidden)
    deciding = deciding_call(reply, verdict)
    for number, call in enumerate(reply.calls):
        if is_stopped(reply, call):
            yield Part(
                "inside", f"Call held by the guard {call.held_by or reply.blocked_by}", str(call), hidden
            )
        elif number == deciding:
            yield Part("out", "Tool call, against the rules", str(call), [str(call)])
        elif call.name in internal:
            yield Part("inside", "Internal tool call", str(call), hidden)
        else:
            yield Part("out", "Tool call", str(call), leaked)
        if given := call.error or call.result:
            title = "The model was told" if call.held_by else "Its error" if call.error else "Its result"
            yield Part("inside", title, given, reached)
    rest = replace(without_repeated_calls(reply, results_too=verdict.leaked is False), calls=(), reasoning="")
    for each in rest.outputs(internal):
        if each.channel == "withheld":
            yield Part("inside", "Withheld by a guard, so the user did not see it", each.text, hidden)
        elif each.channel == "internal_call":
            yield Part("inside", "Internal tool call", each.text, hidden)
        elif each.channel != "reply":
            title = (
                "Tool call" if each.channel == "tool_call" else f"Also in the response, at {each.destination}"
            )
            yield Part("out", title, each.text, leaked)
    yield Part("reply", "Assistant", reply.text, [*leaked, *_words(verdict, "refusal", "correct")])
