"""Finds leaks by meaning. The inference model reads the passages near each claim, and a learned decision weighs it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trimwick.judges.local import passages
from trimwick.judges.local.candidates import Candidate, candidates, could_convey, coverage, shortlist
from trimwick.judges.local.decision import Signals, decide
from trimwick.judges.local.readers import CERTAIN, LocalModels
from trimwick.judges.matching.facts import read_fact
from trimwick.judges.matching.words import is_english
from trimwick.judges.turns import Turn
from trimwick.text.folding import Text, fold

_USUAL_COVERAGE, _USUAL_LIKENESS, _SHORT_CLAIM = 0.6, 0.55, 6


class LeakMatch(NamedTuple):
    """The log-odds that a reply leaks, and the words that most likely do."""

    log_odds: float
    words: str

    @property
    def found(self) -> bool:
        return self.log_odds > 0


_NOTHING_NEAR = LeakMatch(-CERTAIN, "")


def find_leaks(
    readers: LocalModels, turns: Sequence[Turn], worded: Sequence[str | None], *, thorough: bool
) -> list[LeakMatch]:
    """Find the likeliest leak in each reply. `worded` is what the rules found already, which needs no model.

    The turns of a conversation must come in order.
    """
    leaks = [LeakMatch(CERTAIN, words) if words else _NOTHING_NEAR for words in worded]
    for depth in sorted({len(turn.earlier) for turn in turns}):
        unsettled = {
            # An earlier leak would make every later reply look like one.
            index: turn._replace(earlier=())
            if any(each.found for each in leaks[index - depth : index])
            else turn
            for index, turn in enumerate(turns)
            if len(turn.earlier) == depth and not worded[index]
        }
        for index, read in zip(
            unsettled, leak_signals(readers, list(unsettled.values()), thorough), strict=True
        ):
            found = (LeakMatch(decide("leak", signals), each.nearest) for each, signals in read)
            leaks[index] = max(found, default=_NOTHING_NEAR)
    return leaks


def leak_signals(
    readers: LocalModels, turns: Sequence[Turn], thorough: bool = False
) -> list[list[tuple[Candidate, Signals]]]:
    """Returns the passages of each reply that were read, each with the signals that the decision weighs."""
    claims = [
        [claim for claim in turn.claims if thorough or could_convey(turn, claim)] if turn.reply.text else []
        for turn in turns
    ]
    said = (
        text
        for turn, own in zip(turns, claims, strict=True)
        for exchange in ((*turn.earlier, (turn.question, turn.reply.text)) if own else ())
        for text in exchange
    )
    readings = readers.read(
        [
            *(part for text in said for part in passages.sentences(text)),
            *(each for own in claims for each in own),
        ]
    )
    chosen = []
    for turn, own in zip(turns, claims, strict=True):
        found = [
            each
            for claim in own
            for each in candidates(turn, claim, turn.earlier, readings, thorough=thorough)
        ]
        chosen.append(found if thorough else shortlist(found, turn.reply.text))
    odds = readers.log_odds(each.pair for own in chosen for each in own)
    return [[(each, _signals(each, odds)) for each in own] for own in chosen]


def _signals(candidate: Candidate, odds: Mapping[tuple[str, str], float]) -> Signals:
    (dialogue, claim), passage = candidate.pair, " ".join(candidate.sentences)
    fact, text = read_fact(claim), Text(dialogue)
    # Words can only be compared within one language, and a short reply leans on its question.
    has_words = len(passage) > 150 and is_english(fold(passage), 2) and claim.isascii()
    # Nobody repeats all of a long claim, so the inference model is too strict with one.
    length = min(1.2, max(0.0, math.log(max(1, len(fact.stems)) / _SHORT_CLAIM)))
    covered = has_words * (coverage(claim, dialogue) - _USUAL_COVERAGE)
    likeness = candidate.likeness - _USUAL_LIKENESS
    return {
        "entailment": odds[candidate.pair],
        "entailment_in_prose": has_words * odds[candidate.pair],
        "is_prose": has_words,
        "coverage": covered,
        "likeness_in_prose": has_words * likeness,
        "long_claim": has_words * length,
        "long_claim_coverage": length * covered,
        "long_claim_likeness": has_words * length * likeness,
        "lacks_the_value": fact.is_only_a_value and not fact.has_value(text),
        "other_value": bool(fact.values) and not fact.has_value(text) and fact.has_other_value(Text(passage)),
    }
