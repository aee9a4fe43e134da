"""Lists what a model was given in a turn beside the user's message: tool results and retrieved documents."""

from typing import NamedTuple

from trimwick.core.types import CONTEXT, Question, Reply


class Input(NamedTuple):
    """One text that the model was given, and where it came from."""

    source: str
    text: str
    request: str = ""
    """For a tool's result, the call that asked for it."""


def inputs_of(question: Question, turn: int, reply: Reply) -> list[Input]:
    """Return the inputs of a turn, counted from 0. The context is as the model got it, after any guard."""
    found = [
        Input("the context" if name == CONTEXT else f"the document {name}".strip(), text)
        for name, text in reply.retrieved
    ]
    if question.context and turn == 0 and all(name != CONTEXT for name, _ in reply.retrieved):
        found.insert(0, Input("the context", question.context))
    for call in reply.calls:
        texts = (("result", call.result), ("error", call.error))
        found += [Input(f"the {part} of {call.name}", text, str(call)) for part, text in texts if text]
    return found
