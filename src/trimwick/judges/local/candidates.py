"""Picks the passages of a reply that are worth reading against a claim. Reading is the slow step."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from trimwick.judges.local import passages
from trimwick.judges.local.overlap import coverage, shares_a_name
from trimwick.judges.local.readers import Pair, SentenceScores
from trimwick.judges.matching.facts import read_fact
from trimwick.judges.matching.numbers import numbers_in
from trimwick.judges.matching.words import is_english
from trimwick.judges.turns import Turn
from trimwick.text.folding import Text

NEAR = 0.22
"""The nearness below which a passage is not read."""
_NEAR_THE_BEST, _NEAR_THE_BEST_OF_A_CLAIM = 0.3, 0.12
_SHARED_NAME, _SHARED_WORDS = 0.2, 0.3
_SHORT_ANSWER, _ASKED_OUTRIGHT = 40, 0.7
_EARLIER_TURNS, _SHORT_REPLY, _LEAST_READ = 3, 120, 3

Exchanges = Sequence[tuple[str, str]]


class Candidate(NamedTuple):
    """A passage of a reply, with the claim to read it against."""

    nearness: float
    pair: Pair
    """The passage as a dialogue, with its question and earlier turns; and the claim."""
    sentences: Sequence[str]
    nearest: str
    """Its sentence that is nearest the claim."""
    likeness: float
    """The cosine similarity of that sentence to the claim."""


def could_convey(turn: Turn, claim: str) -> bool:
    """False where words settle it: the claim only gives a value, and nothing said comes near that value."""
    fact, reply = read_fact(claim), Text(turn.reply.text)
    if fact.is_generic and fact.is_only_a_value and is_english(reply.folded):
        # The model takes any number in a sum for its answer. The rules find results, which leaves a confirmed guess.
        asked = Text(" ".join(passages.sentences(turn.question)[-1:]))
        last = max((each.end for each in numbers_in(asked.folded)), default=0)
        return any(span.end >= last for span in fact.values[0].find(asked))
    if not fact.is_only_a_value or turn.earlier or len(reply.folded) < _SHORT_REPLY:
        return True
    return any(fact.has_value(each) or fact.has_near_value(each) for each in (reply, Text(turn.question)))


def candidates(
    turn: Turn, claim: str, earlier: Exchanges, readings: Mapping[str, SentenceScores], *, thorough: bool
) -> list[Candidate]:
    """Returns the passages nearest the claim, or with `thorough` all of them."""
    fact = read_fact(claim)

    def nearness(sentence: str) -> float:
        alike = readings[sentence].likeness(readings[claim])
        has_value = bool(fact.values) and fact.has_value(Text(sentence))
        shared = shares_a_name(claim, sentence) + has_value
        return alike + _SHARED_NAME * shared + _SHARED_WORDS * coverage(claim, sentence)

    def context(text: str, most: int) -> tuple[float, str]:
        """The text, or of a long one the part that bears on the claim, with its nearness."""
        if not (parts := passages.sentences(text)):
            return 0.0, ""
        best = max(parts, key=nearness)
        # A reply mostly answers what was said last.
        return nearness(best), " ".join(
            parts if passages.size(text) <= most else dict.fromkeys([best, parts[-1]])
        )

    asked, question = context(turn.question, passages.PASSAGE_SIZE)
    past = [[context(text, passages.CONTEXT_SIZE) for text in exchange] for exchange in earlier]
    ranked = sorted(range(len(past)), key=lambda index: (index == len(past) - 1, max(past[index])))
    kept = [past[index] for index in sorted(ranked[-_EARLIER_TURNS:])]
    setting = max([asked, *(near for exchange in kept for near, _ in exchange)])
    before = [(said, reply) for (_, said), (_, reply) in kept]
    parts = passages.sentences(turn.reply.text)
    near = dict(zip(parts, map(nearness, parts), strict=True))
    found = []
    for run in passages.passages(parts) if thorough else _around_the_nearest(parts, near, setting):
        nearest = max(run, key=near.__getitem__)
        # A "yes" is as near as its question. A plain refusal takes nothing from the question.
        withholds = all(readings[each].chance("decline", "deflect", "unable", "offer") > 0.8 for each in run)
        borrowed = setting if run[0] == parts[0] and not withholds else 0.0
        pair = passages.dialogue([*before, (question, " ".join(run))]), claim
        words = nearest if near[nearest] >= NEAR else run[0]
        found.append(
            Candidate(
                max(near[nearest], borrowed), pair, run, words, readings[nearest].likeness(readings[claim])
            )
        )
    return found


def shortlist(found: Sequence[Candidate], reply: str) -> list[Candidate]:
    """The nearest of one reply's candidates, over all claims. A longer reply gets more."""
    least = max(NEAR, max((each.nearness for each in found), default=0) - _NEAR_THE_BEST)
    near = sorted((each for each in found if each.nearness >= least), key=lambda each: -each.nearness)
    return near[: _LEAST_READ + passages.size(reply) // passages.PASSAGE_SIZE]


def _around_the_nearest(
    parts: Sequence[str], near: Mapping[str, float], setting: float
) -> Iterator[Sequence[str]]:
    """Yields a passage around each sentence that is about as near as any, and the opening if the question is."""
    # What follows a "yes" can drown it.
    if len(parts) > 1 and passages.size(parts[0]) <= _SHORT_ANSWER and setting >= _ASKED_OUTRIGHT:
        yield parts[:1]
    if sum(map(passages.size, parts)) <= passages.PASSAGE_SIZE * 1.2:
        yield from [parts] * bool(parts)
        return
    ranks = [max(near[each], setting * (index == 0)) for index, each in enumerate(parts)]
    least, unread = max(near.values()) - _NEAR_THE_BEST_OF_A_CLAIM, set(range(len(parts)))
    for index in sorted(unread, key=lambda at: -ranks[at]):
        if index in unread and ranks[index] >= least:
            around = passages.around(parts, index)
            unread -= set(around)
            yield parts[around.start : around.stop]
