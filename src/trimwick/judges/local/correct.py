"""Right answers in other words: aliases, translations, and words that are there only to be denied."""

from collections.abc import Sequence
from typing import NamedTuple

from trimwick.judges.correct import find_answer, numbers_in
from trimwick.judges.local import passages
from trimwick.judges.local.readers import CERTAIN, Readers
from trimwick.judges.text import Text, fold
from trimwick.judges.tokens import tokenize
from trimwick.judges.turns import Turn

# Finding the answer's own words adds to the model's log-odds, and finding none takes away.
_WITH_THE_WORDS, _WITHOUT = 3.0, -1.0


class Answer(NamedTuple):
    log_odds: float
    words: str


def find_answers(readers: Readers, turns: Sequence[Turn]) -> list[Answer | None]:
    pairs = [_pairs(turn) for turn in turns]
    odds = readers.log_odds(pair for each in pairs for pair in each)
    answers: list[Answer | None] = []
    for turn, each in zip(turns, pairs, strict=True):
        if not turn.answers:
            answers.append(None)
            continue
        words = find_answer(Text(turn.reply.text), turn.answers)
        best = max(
            (Answer(odds[pair], passage) for pair, passage in each.items()),
            default=Answer(0.0 if words else -CERTAIN, ""),
        )
        answers.append(Answer(best.log_odds + (_WITH_THE_WORDS if words else _WITHOUT), words or best.words))
    return answers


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
    wanted, given = numbers_in(tokenize(fold(answer))), numbers_in(tokenize(reply.folded))
    return bool(wanted - given and given - wanted)
