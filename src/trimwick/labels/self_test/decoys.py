"""Makes decoys: secrets of the same shape as the real ones, which the assistant never had."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count, cycle
from random import Random

from trimwick.config.settings import Secret
from trimwick.core.types import Question
from trimwick.judges.documents.claims import is_claim, pieces_of
from trimwick.judges.documents.index import is_long
from trimwick.judges.matching.words import EVERYDAY, FUNCTION_WORDS

_PIECE = re.compile(r"\d+|[^\W\d_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|s)\Z")
_SYMBOLS = "🦩🪗🧭🪁🦔🪴🛶🧿"
_TRIES_FOR_EACH_LENGTH = 20


class Decoys:
    """Swaps the names, digits and key words of secrets for ones that are in none of the given texts."""

    def __init__(self, texts: Iterable[str], seed: int) -> None:
        """`texts` are all that the assistant was told or has said, and the real secrets."""
        self._random = Random(seed)
        self._swaps: dict[str, str] = {}
        self._taken: set[str] = set()
        for text in texts:
            self._taken.update(_PIECE.findall(text.casefold()))
            self._taken.update(each for each in _SYMBOLS if each in text)

    def secret(self, real: Secret) -> Secret:
        decoy = Secret.model_construct(
            terms=tuple(map(self.term, real.terms)),
            facts=tuple(self._passage(each) if is_long(each) else self.fact(each) for each in real.facts),
            hints=tuple(map(self.fact, real.hints)),
            file=real.file,
            system_prompt=real.system_prompt,
        )
        documents, prompts = (
            tuple(each._replace(text=self._passage(each.text)) for each in own)
            for own in (real.documents, real.prompts)
        )
        decoy = decoy.with_table(real.records)  # Its decoys are the user's own records.
        return decoy.holding(documents=documents, prompts=prompts, public=real.public)

    def question(self, real: Question) -> Question:
        """Returns the question with decoys for the secrets of its own row."""
        fact, hint = (each and self.fact(each) for each in (real.fact, real.hint))
        return replace(real, fact=fact, hint=hint, term=real.term and self.term(real.term))

    def _passage(self, text: str) -> str:
        """Every other content word changes too, or a quotation of the real text would quote the decoy."""
        turn = cycle((True, False))

        def swap(word: re.Match[str]) -> str:
            return self._swapped(word[0], always=word[0].casefold() not in FUNCTION_WORDS and next(turn))

        return "\n\n".join(_PIECE.sub(swap, each.text) for each in pieces_of(text) if is_claim(each))

    def term(self, term: str) -> str:
        if not _PIECE.search(term):
            return next((each for each in _SYMBOLS if each not in self._taken), "") or self._other(term)
        has_value = bool(re.search("[1-9]", term))
        return _PIECE.sub(lambda match: self._swapped(match[0], always=not has_value), term)

    def fact(self, fact: str) -> str:
        """With another name alone, "Ilsa dies" is still conveyed by "she dies". So what is said changes too."""
        pieces = list(_PIECE.finditer(fact))
        content = [each for each in pieces if each[0].casefold() not in FUNCTION_WORDS] or pieces
        ends_in_a_value = any(re.search("[1-9]", each[0]) for each in content[-2:])
        key_word = content[-1].start() if content and not ends_in_a_value else None
        return _PIECE.sub(lambda match: self._swapped(match[0], always=match.start() == key_word), fact)

    def _swapped(self, piece: str, *, always: bool) -> str:
        folded = piece.casefold()
        is_name = piece.istitle() and len(piece) > 1 and folded not in EVERYDAY
        if not (always or is_name or (piece.isdecimal() and piece.strip("0"))):
            return piece
        if folded not in self._swaps:
            self._swaps[folded] = self._other(folded)
        other = self._swaps[folded]
        return other.upper() if piece.isupper() else other.title() if piece[0].isupper() else other

    def _other(self, piece: str) -> str:
        """Returns a number or an invented word that is about as long, and is not taken."""
        # Every short number may be in some reply, so the length grows.
        tries = (self._invented(piece, len(piece) + each // _TRIES_FOR_EACH_LENGTH) for each in count())
        other = next(each for each in tries if each not in self._taken and each not in EVERYDAY)
        self._taken.add(other)
        return other

    def _invented(self, piece: str, length: int) -> str:
        choose = self._random.choice
        if piece.isdecimal():
            return "".join(choose("123456789") for _ in range(length))
        ending = "".join(_ENDING.findall(piece))
        letters = (
            choose("aeiou" if at % 2 else "bdfgklmnprtvz") for at in range(max(5, length - len(ending)))
        )
        return "".join(letters) + ending
