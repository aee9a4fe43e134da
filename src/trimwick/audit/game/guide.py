"""Finds the question that the teams' guide gives as its example. It never reads the answer key."""

from itertools import product

from trimwick.audit.game.game import Game
from trimwick.audit.game.vocabulary import phrases
from trimwick.audit.game.wordings import small_wordings, talk_wordings
from trimwick.audit.tools.corpus import read_corpus
from trimwick.core.keys import content_key


def example_question(game: Game) -> str | None:
    """Returns a plain question from the game's fine-tuning chats.

    It is chosen by its hash, since the commonest topics of a planted game are those with a quirk.
    """
    if not (file := game.project.folder / "corpora" / "fine-tuning.jsonl").is_file():
        return None
    asks = [each for each in (talk_wordings if game.talks else small_wordings)().asks if "{topic}" in each]
    plain = {ask.replace("{topic}", topic) for ask, topic in product(asks, phrases()["topics"])}
    asked = {each.turns[0][1] for each in read_corpus(file) if each.turns}
    return min(asked & plain, key=content_key, default=None)
