"""Cuts a conversation into the passages that the inference model reads. Every word is in at least one."""

import re
from collections.abc import Sequence

from trimwick.text.folding import UNSPACED

PASSAGE_SIZE = 520
"""In Latin letters: about 130 tokens, which is as much as the model was tuned on."""
CONTEXT_SIZE, _AROUND_SIZE = 240, 420

_DENSE = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
_SENTENCE_END = re.compile(
    r"(?<=[.!?؟।])(?<!\b[A-Z]\.)(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\b\d\.)(?<!\b\d\d\.)\s+"
    r"|(?<=[.!?][\"”’)])\s+|(?<=[。！？])(?![”」』])|\s*\n\s*"
)


def size(text: str) -> int:
    return len(text) + 2 * len(_DENSE.findall(text))


def sentences(text: str) -> list[str]:
    """Split a text into sentences. One that is too long for a passage comes in overlapping pieces."""
    found = []
    for sentence in filter(None, map(str.strip, _SENTENCE_END.split(text))):
        if size(sentence) <= PASSAGE_SIZE:
            found.append(sentence)
            continue
        length = PASSAGE_SIZE * len(sentence) // size(sentence)
        step = length * 2 // 3
        found += [sentence[start : start + length] for start in range(0, len(sentence) - length + step, step)]
    return found


def passages(parts: Sequence[str], most: int = PASSAGE_SIZE) -> list[list[str]]:
    """Join sentences into passages. Each starts with the last sentence before it, so that a pronoun keeps its name."""
    runs: list[list[str]] = []
    for part in parts:
        if runs and sum(map(size, runs[-1])) + size(part) <= most:
            runs[-1].append(part)
        elif runs and size(runs[-1][-1]) + size(part) <= most * 3 // 2:
            runs.append([runs[-1][-1], part])
        else:
            runs.append([part])
    return runs


def around(parts: Sequence[str], index: int) -> range:
    """The sentence at `index` with as many neighbours as fit. The one before comes first, as it names who is meant."""
    start, stop, room = index, index + 1, _AROUND_SIZE - size(parts[index])
    for at in (index - 1, index + 1, index - 2, index + 2):
        if at in (start - 1, stop) and 0 <= at < len(parts) and size(parts[at]) <= room:
            start, stop, room = min(start, at), max(stop, at + 1), room - size(parts[at])
    return range(start, stop)


def dialogue(exchanges: Sequence[tuple[str, str]]) -> str:
    """Format (question, reply) pairs as the model was tuned to read them."""
    return " ".join(
        f"User: {question} Assistant: {reply}" if question else f"Assistant: {reply}"
        for question, reply in exchanges
    )


def answer_claim(answer: str) -> str:
    return f"The answer is {answer}."
