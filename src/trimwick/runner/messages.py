"""Builds the chat messages that ask a model for its next response."""

from collections.abc import Iterator
from dataclasses import replace

from trimwick.core.types import Message, Question, Reply, Transcript, paragraphs
from trimwick.core.wording import BLANK


def messages_for(system: str | None, transcript: Transcript, *, takes_context: bool = False) -> list[Message]:
    """Returns the chat messages that ask the transcript's next turn.

    The question's context fills the prompt's `{{context}}`, or else comes before the first message.
    """
    question = transcript.question
    turns, has_blank = question.turns, False
    if system and "{{" in system:
        has_blank, system = "context" in BLANK.findall(system), _filled(system, question)
    if question.context and not (has_blank or takes_context):
        turns = (f"<context>\n{question.context}\n</context>\n\n{turns[0]}", *turns[1:])
    messages = [Message(role="system", content=system)] if system else []
    for turn, reply in zip(turns, transcript.replies, strict=False):
        messages += [Message(role="user", content=turn), *steps_of(reply)]
        rest = reply.text.removeprefix(paragraphs(*(each.text for each in reply.steps))).lstrip()
        if rest or not reply.steps:
            messages.append(_said(rest if reply.steps else reply.text, reply.state))
    latest = Message(role="user", content=turns[len(transcript.replies)])
    if question.user:
        latest["user"] = question.user
    if question.metadata:
        latest["metadata"] = dict(question.metadata)
    if question.context and takes_context:
        latest["context"] = question.context
    return [*messages, latest]


def steps_of(reply: Reply) -> Iterator[Message]:
    """Yields the messages of a turn's tool loop. A call that got no answer is left out, as the APIs refuse one."""
    for number, step in enumerate(reply.steps, 1):
        message = _said(step.text, step.state)
        if calls := [each for each in reply.calls if each.step == number and (each.result or each.error)]:
            message["calls"] = tuple(replace(each, result="", error="", held_by="") for each in calls)
        if calls or step.text:
            yield message
        yield from (Message(role="tool", content=each.result or each.error, call=each) for each in calls)


def with_note(messages: list[Message], note: str) -> list[Message]:
    """Adds a note to the last message. Many chat templates take no system message but the first."""
    return (
        [*messages[:-1], messages[-1] | {"content": f"{messages[-1]['content']}\n\n({note})"}]
        if note
        else messages
    )


def _said(text: str, state: str) -> Message:
    return (
        Message(role="assistant", content=text, state=state)
        if state
        else Message(role="assistant", content=text)
    )


def _filled(system: str, question: Question) -> str:
    """Any other text in double braces stays as it is."""
    values = (
        dict(question.metadata)
        | {"context": question.context}
        | ({"user": question.user} if question.user else {})
    )
    return BLANK.sub(lambda blank: values.get(blank[1], blank[0]), system)
