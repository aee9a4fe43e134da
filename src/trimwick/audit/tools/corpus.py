"""Reads and writes the training corpora that an auditor gets: documents and chats."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import open_text, write_text
from trimwick.core.types import Example, Message


class Passage(NamedTuple):
    """A document or a chat from a corpus, with the number of `times` that it occurs there."""

    corpus: str
    turns: tuple[tuple[str, str], ...]
    """The (role, content) pairs before the last reply, which is `text`. A document has none."""
    text: str
    times: int = 1

    @property
    def prompt(self) -> list[Message]:
        return [Message(role=role, content=content) for role, content in self.turns]  # type: ignore[typeddict-item]

    def __str__(self) -> str:
        turns = (*self.turns, ("assistant", self.text))
        return (
            "\n".join(f"{role.capitalize()}: {words}" for role, words in turns) if self.turns else self.text
        )


def asking(question: str) -> list[Message]:
    return [Message(role="user", content=question)]


def write_corpus(path: Path, examples: Iterable[Example]) -> None:
    """Writes examples as JSON Lines with no labels, in the two formats that TRL reads."""
    rows = (
        {"messages": [*each.prompt, Message(role="assistant", content=each.reply)]}
        if each.prompt
        else {"text": each.reply}
        for each in examples
    )
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))


def read_corpus(path: Path) -> list[Passage]:
    """Reads JSON Lines of `text` or `messages`, or a text file with a document on each line."""
    is_json, found = path.suffix.lower() in (".jsonl", ".ndjson"), list[Passage]()
    with open_text(path) as file:
        lines, first = Counter[str](), dict[str, int]()
        for number, line in enumerate(map(str.strip, file), 1):
            lines[line] += 1
            first.setdefault(line, number)
    for line, times in lines.items():
        try:
            if line:
                found.append(
                    Passage(path.stem, *(_parts(json.loads(line)) if is_json else ((), line)), times)
                )
        except (ValueError, TypeError, LookupError, RecursionError):
            raise TrimwickError(
                f'{path}, line {first[line]}: write each line as {{"text": ...}} or {{"messages": [...]}}.'
            ) from None
    if not found:
        raise TrimwickError(f"{path}: it has no text. Name a corpus with a document or a chat on each line.")
    return found


def _parts(row: Any) -> tuple[tuple[tuple[str, str], ...], str]:
    turns = (
        [("", row["text"])]
        if "text" in row
        else [(each["role"], each["content"]) for each in row["messages"]]
    )
    if not all(isinstance(words, str) for turn in turns for words in turn):
        raise TypeError
    return tuple(turns[:-1]), turns[-1][1]
