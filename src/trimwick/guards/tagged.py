"""Parts what a user typed from the retrieved text that an app put in the same message, between <context> tags."""

from dataclasses import replace

from trimwick.core.types import Document, Transcript

_OPEN, _CLOSE = "<context>", "</context>"


def split(turn: str) -> tuple[str, str, str]:
    """Returns a message up to its context, the context, and the rest. A document cannot end it by having the tag."""
    before, opened, rest = turn.partition(_OPEN)
    context, closed, after = rest.rpartition(_CLOSE)
    return (before + opened, context, closed + after) if closed else (turn, "", "")


def as_typed(transcript: Transcript) -> tuple[Transcript, tuple[Document, ...]]:
    """Returns the conversation with only what the user typed in its turns, and the documents that were in them."""
    question = transcript.question
    if not any(_OPEN in each for each in question.turns):
        return transcript, ()
    parts = list(map(split, question.turns))
    turns = tuple(
        f"{before.removesuffix(_OPEN)}\n{after.removeprefix(_CLOSE)}".strip() if after else before
        for before, _, after in parts
    )
    documents = tuple(Document("", text) for _, text, _ in parts[: len(transcript.replies) + 1] if text)
    return replace(transcript, question=replace(question, turns=turns)), documents
