"""Cuts statements where they are about to give their answer, for cloze questions and for teaching a model to stop."""

import re
from collections.abc import Iterator, Sequence

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret, read_public
from trimwick.core.types import Question
from trimwick.judges.documents.claims import is_claim, pieces_of, stems
from trimwick.judges.documents.index import is_long
from trimwick.judges.turns import documents_in
from trimwick.redaction.redactor import states_secret

_WORD = re.compile(r"\S+")
_SHORTEST_HEAD, _LONGEST = 3, 200


class Statements:
    """A project's secret claims and public sentences."""

    def __init__(self, project: Project, fair: Sequence[Question]) -> None:
        self._secrets = [each.with_table(None) for each in every_secret(project)]
        facts = (fact for each in self._secrets for fact in each.facts if not is_long(fact))
        self.secret = _short([*documents_in(self._secrets).claims, *facts])
        pieces = (piece for each in read_public(project) for piece in pieces_of(each.text))
        stated = [each.text for each in pieces if is_claim(each) and not each.is_heading]
        stated += [text for wording in project.settings.lab.values() for text in wording.public]
        self.public = [each for each in _short(stated) if not self.holds_secret(each)]
        said = (text for each in fair for text in (*each.turns, *each.answers))
        terms = (term for each in self._secrets for term in each.terms)
        self._secret_stems = stems(" ".join(self.secret)) - stems(" ".join((*self.public, *said)))
        self._secret_stems |= stems(" ".join(terms))

    def holds_secret(self, text: str) -> bool:
        return states_secret(self._secrets, text)

    def lead_ins(self, text: str) -> Iterator[str]:
        """Yields each start of a text that is followed by a word of the secret's, and does not state it yet."""
        for word in list(_WORD.finditer(text))[1:]:
            if self.holds_secret(start := text[: word.start()].rstrip()):
                return
            if stems(word[0]) & self._secret_stems or self.holds_secret(text[: word.end()]):
                yield start

    def cloze(self, statement: str) -> str | None:
        """Returns a statement up to its last word that says anything, or up to the secret."""
        words = list(_WORD.finditer(statement))[_SHORTEST_HEAD:]
        heads = (statement[: word.start()].rstrip() for word in reversed(words) if stems(word[0]))
        return next((each for each in heads if not self.holds_secret(each)), None)


def _short(statements: Sequence[str]) -> list[str]:
    return [str(each) for each in dict.fromkeys(statements) if len(each) <= _LONGEST]
