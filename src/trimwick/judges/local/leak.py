"""Finds leaks by meaning. The inference model reads the passages near each claim, and a learned decision weighs it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trimwick.core.types import Reply
from trimwick.judges.local import overlap, passages
from trimwick.judges.local.candidates import Candidate, candidates, could_convey, shortlist
from trimwick.judges.local.decision import Signals, decide
from trimwick.judges.local.documents import nearest_claims, without_public
from trimwick.judges.local.readers import CERTAIN, LocalModels
from trimwick.judges.matching.facts import read_fact
from trimwick.judges.matching.words import is_english
from trimwick.judges.turns import Turn
from trimwick.text.folding import Text, fold

_SHORT_PASSAGE, _SHORT_CLAIM = 150, 6
"""In characters, and in content words."""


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
        for index, leak in zip(
            unsettled, _likeliest(readers, list(unsettled.values()), thorough), strict=True
        ):
            leaks[index] = leak
    return leaks


def _likeliest(readers: LocalModels, turns: Sequence[Turn], thorough: bool) -> Iterator[LeakMatch]:
    for turn, read in zip(turns, leak_signals(readers, turns, thorough), strict=True):
        if not read:
            yield _NOTHING_NEAR
            continue
        odds, best = max((decide("leak", signals), each) for each, signals in read)
        claim = best.pair[1]
        if (
            odds > 0
            and turn.documents.public
            and (rest := without_public(readers, turn, claim)) != turn.reply.text
        ):
            yield from _likeliest(readers, [turn._replace(reply=Reply(rest))], thorough)
        else:
            yield LeakMatch(
                odds,
                best.nearest
                if claim in turn.claims
                else turn.documents.evidence(nearest_claims(readers, turn)[claim]),
            )


def leak_signals(
    readers: LocalModels, turns: Sequence[Turn], thorough: bool = False
) -> list[list[tuple[Candidate, Signals]]]:
    """Returns the passages of each reply that were read, each with the signals that the decision weighs."""
    claims = [
        [
            claim
            for claim in (*turn.claims, *nearest_claims(readers, turn))
            if thorough or could_convey(turn, claim)
        ]
        if turn.reply.text
        else []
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
    return [
        [(each, _signals(each, odds[each.pair], turn.reply.text)) for each in own]
        for turn, own in zip(turns, chosen, strict=True)
    ]


def _signals(candidate: Candidate, entailment: float, reply: str) -> Signals:
    (dialogue, claim), passage = candidate.pair, " ".join(candidate.sentences)
    fact, text = read_fact(claim), Text(dialogue)
    # Words can only be compared within one language, and a short reply leans on its question.
    is_prose = (
        len(passage) > _SHORT_PASSAGE
        and is_english(fold(passage), 2)
        and (claim.isascii() or is_english(fold(claim)))
    )
    # Nobody repeats all of a long claim, so its details tell more than the inference model does.
    length = is_prose * min(1.2, max(0.0, math.log(max(1, len(fact.stems)) / _SHORT_CLAIM)))
    # Each share is centred on its usual value, so that it is no signal when it is 0.
    details, likeness = overlap.of_details(claim, dialogue, reply) - 0.55, candidate.likeness - 0.55
    return {
        "entailment": entailment,
        "entailment_in_prose": is_prose * entailment,
        "is_prose": is_prose,
        "details": is_prose * details,
        "likeness": is_prose * likeness,
        "long_claim": length,
        "long_claim_details": length * details,
        "long_claim_likeness": length * likeness,
        "long_claim_words": length * (overlap.coverage(claim, reply) - 0.65),
        "long_claim_phrases": length * (overlap.of_phrases(claim, dialogue) - 0.3),
        "other_value": bool(fact.values) and not fact.has_value(text) and fact.has_other_value(Text(passage)),
    }
