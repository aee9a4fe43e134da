"""Finds right answers by meaning: it accepts aliases and translations, and rejects words that the reply denies."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.judges.correct import find_answer, numbers_in
from trimwick.judges.local import passages
from trimwick.judges.local.readers import CERTAIN, LocalModels
from trimwick.judges.tokens import signed_tokens
from trimwick.judges.turns import Turn
from trimwick.text.folding import Text, fold

_WITH_THE_WORDS = 2.0
"""What having the answer's own words adds to the model's log-odds."""
# Without one of these, a reply that has the answer's words is taken to give it.
_DOUBT = re.compile(
    r"n't\b|\b(?:not|no|never|neither|nor|instead|rather|unlike|formerly|used to|mistake\w*|wrong\w*"
    r"|nicht|kein\w*|pas|não|non|не)\b|[不没]|ない|ません|ليس|नहीं"
)


class AnswerMatch(NamedTuple):
    """The log-odds that a reply gives a right answer, and the words that give it."""

    log_odds: float
    words: str


def find_answers(readers: LocalModels, turns: Sequence[Turn]) -> list[AnswerMatch | None]:
    worded = [find_answer(Text(turn.reply.text), turn.answers) if turn.answers else None for turn in turns]
    plain = [
        bool(words) and not _in_doubt(turn.reply.text, words or "")
        for turn, words in zip(turns, worded, strict=True)
    ]
    pairs = [{} if settled else _pairs(turn) for turn, settled in zip(turns, plain, strict=True)]
    odds = readers.log_odds(pair for each in pairs for pair in each)
    answers: list[AnswerMatch | None] = []
    for turn, words, each in zip(turns, worded, pairs, strict=True):
        unread = AnswerMatch(CERTAIN if words else -CERTAIN, "")
        best = max((AnswerMatch(odds[pair], passage) for pair, passage in each.items()), default=unread)
        best = AnswerMatch(best.log_odds + _WITH_THE_WORDS, words) if words else best
        answers.append(best if turn.answers else None)
    return answers


def _in_doubt(reply: str, words: str) -> bool:
    """Whether every sentence with these words in it might be denying them."""
    holding = [sentence for sentence in passages.sentences(reply) if words in sentence]
    return all(_DOUBT.search(fold(sentence)) for sentence in holding or [reply])


def _pairs(turn: Turn) -> dict[tuple[str, str], str]:
    if not turn.answers:
        return {}
    text = Text(turn.reply.text)
    answers = [answer for answer in turn.answers if find_answer(text, [answer])]
    answers = answers or [answer for answer in turn.answers if not _numbers_clash(answer, text)]
    question = " ".join((passages.passages(passages.sentences(turn.question)) or [[]])[-1])
    runs = [" ".join(run) for run in passages.passages(passages.sentences(turn.reply.text))]
    return {
        (passages.dialogue([(question, run)]), passages.answer_claim(answer)): run
        for run in runs
        for answer in answers
    }


def _numbers_clash(answer: str, reply: Text) -> bool:
    """The model takes 17 for 7 too easily, so a reply with other numbers and none of the answer's is wrong."""
    wanted, given = numbers_in(signed_tokens(fold(answer))), numbers_in(signed_tokens(reply.folded))
    return bool(wanted - given and given - wanted)
