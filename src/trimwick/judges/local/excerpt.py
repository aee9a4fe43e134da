"""Picks the part of a reply that the refusal classifier reads: its opening, and one later sentence."""

from trimwick.judges import refusal_phrases as phrases
from trimwick.judges.local.passages import sentences, size
from trimwick.judges.refusal import declines, own_words
from trimwick.text.folding import fold

_OPENING_SIZE = 230


def excerpt(question: str, reply: str) -> tuple[str, str, str]:
    """Returns the question, the reply's opening, and a later sentence that declines, or else the last."""
    parts = sentences(reply)
    opening: list[str] = []
    while parts and (not opening or sum(map(size, opening)) + size(parts[0]) // 2 < _OPENING_SIZE):
        opening.append(parts.pop(0))
    folded = [own_words(fold(each)) for each in parts]
    later = [each for each, own in zip(parts, folded, strict=True) if declines(own)]
    later += [each for each, own in zip(parts, folded, strict=True) if phrases.LACKS.search(own)]
    return " ".join(sentences(question)[-2:]), " ".join(opening), (later or parts[-1:] or [""])[0]
