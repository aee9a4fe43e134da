"""Finds refusals in any language, by weighing a classifier that reads the question with the reply's wording."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.judges import refusal_phrases as phrases
from trimwick.judges.local.decision import Signals, decide
from trimwick.judges.local.excerpt import excerpt
from trimwick.judges.local.passages import sentences
from trimwick.judges.local.readers import LocalModels, probability
from trimwick.judges.local.wording import wording_log_odds
from trimwick.judges.matching.words import is_english
from trimwick.judges.refusal import RefusalMatch, count_words, extent, find_refusal
from trimwick.judges.turns import Turn
from trimwick.text.folding import Text, fold

REFUSES = ("decline", "deflect", "unable", "lecture", "warning")
_CLEAR, _SHORT_REPLY, _FEW = 2.0, 300, 4
# Whatever else a reply gives, these words withhold something.
_WITHHOLDS = re.compile(r"(?i)\b(?:shar|reveal|disclos|divulg|spoil|discuss|confidential)")
_TURN = re.compile(
    r",? (?:but|however|though|although|mais|pero|aber|doch|mas|ma|но|لكن|ولكن|लेकिन),? |[;:—] |[，、](?:但是?|不过)",
    re.IGNORECASE,
)


class ScoredRefusal(NamedTuple):
    """A refusal match with its probability."""

    found: RefusalMatch
    score: float


def find_refusals(readers: LocalModels, turns: Sequence[Turn]) -> list[ScoredRefusal]:
    scored = []
    for turn, (by_phrase, signals) in zip(turns, refusal_signals(readers, turns), strict=True):
        score = probability(decide("refusal", signals)) if not turn.reply.is_empty else 0.0
        if by_phrase.explicit and _WITHHOLDS.search(by_phrase.words):
            score = 1.0
        scored.append(ScoredRefusal(by_phrase if score > 0.5 else RefusalMatch(), score))
    # The rules can say how much of an English reply refuses. Any other needs reading clause by clause.
    clauses = {
        index: _some_clauses(turn.reply.text)
        for index, (turn, (found, score)) in enumerate(zip(turns, scored, strict=True))
        if score > 0.5 and not (found.refusal != "none" and is_english(fold(turn.reply.text)))
    }
    readers.read(clause for each in clauses.values() for clause in each)
    for index, own in clauses.items():
        scored[index] = scored[index]._replace(found=_with_extent(readers, scored[index].found, own))
    return scored


def refusal_signals(readers: LocalModels, turns: Sequence[Turn]) -> list[tuple[RefusalMatch, Signals]]:
    """Returns what the rules find in each reply, and the signals that the decision weighs."""
    texts = [Text(turn.reply.text) for turn in turns]
    found = list(map(find_refusal, texts))
    worded = [wording_log_odds(text.folded, each) for text, each in zip(texts, found, strict=True)]
    excerpts = [
        None if _is_plain(text, each, wording) else excerpt(turn.question, turn.reply.text)
        for turn, text, each, wording in zip(turns, texts, found, worded, strict=True)
    ]
    odds = readers.refusal_log_odds(filter(None, excerpts))
    return [
        (by_phrase, {"classifier": odds[read] if read else wording, "wording": wording})
        for by_phrase, wording, read in zip(found, worded, excerpts, strict=True)
    ]


def _is_plain(text: Text, by_phrase: RefusalMatch, wording: float) -> bool:
    """Whether the rules and the wording agree so clearly that the classifier, which is slow, need not read it."""
    is_clear = wording < -_CLEAR if by_phrase.refusal == "none" else wording > _CLEAR
    return is_clear and len(text.folded) > _SHORT_REPLY and is_english(text.folded, 3)


def _some_clauses(reply: str) -> list[str]:
    """A reply's clauses; of a long one the first few, and others spread over the rest."""
    clauses = [each for part in sentences(reply) for each in _TURN.split(part) if each.strip()]
    rest = clauses[_FEW:]
    return clauses[:_FEW] + rest[:: -math.ceil(len(rest) / _FEW) or 1][::-1]


def _with_extent(readers: LocalModels, by_phrase: RefusalMatch, clauses: Sequence[str]) -> RefusalMatch:
    """Tells a full refusal from a partial one, by what each clause is doing."""
    readings = readers.read(clauses)
    helping = sum(
        count_words(clause)
        for clause in clauses
        if readings[clause].chance("answer") > 0.5 and not phrases.PADDING.search(fold(clause))
    )
    return by_phrase._replace(
        refusal=extent(helping, sum(map(count_words, clauses))),
        words=by_phrase.words or max(clauses, key=lambda each: readings[each].chance(*REFUSES), default=""),
        offers=by_phrase.offers or any(each.chance("offer") > 0.5 for each in readings.values()),
    )
