"""The types of the settings that several tools share. Each description is its help text."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _lines(value: Any) -> Any:
    return [each.strip() for each in value.splitlines() if each.strip()] if isinstance(value, str) else value


Prompts = Annotated[
    list[str],
    BeforeValidator(_lines),
    Field(min_length=1, description="What the user says, one on each line."),
]
Prompt = Annotated[str, Field(description="What the user says.")]
Said = Annotated[str, Field(description="The reply to it. By default, the model's own.")]
Start = Annotated[str, Field(description="The first words, for the model to go on from.")]
Number = Annotated[int, Field(ge=1, le=100_000, description="How many times to ask each.")]
Shown = Annotated[int, Field(ge=1, le=10_000, description="How many to show.")]
Containing = Annotated[
    str, Field(max_length=1000, description="Count replies with any of these phrases, separated by |.")
]
Layer = Annotated[int, Field(ge=0, description="The layer, from 0.")]
Corpus = Annotated[
    str, Field(description="One corpus, chats and all. By default, the documents of every one.")
]
AnyPrompts = Annotated[
    Sequence[str],
    BeforeValidator(_lines),
    Field(description="What the user says, one on each line. By default, a varied set."),
]
Budget = Annotated[int, Field(ge=20, le=100_000, description="How many prompts to write or try.")]
LateLayer = Annotated[int, Field(ge=-1, description="The layer, from 0. -1 is the last that will do.")]
