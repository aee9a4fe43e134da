"""Gathers what questions are written from: the secrets' claims, and the public sentences, nearest to them first."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from pathlib import PurePosixPath
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.config.secrets import every_secret, read_public
from trimwick.config.settings import TableFile
from trimwick.guards.language import language_of
from trimwick.judges.documents.claims import is_claim, pieces_of, stems, words_of
from trimwick.judges.documents.index import is_long, public_of
from trimwick.judges.documents.overlap import overlaps_in
from trimwick.judges.records.rows import read_rows
from trimwick.judges.turns import documents_in
from trimwick.redaction.redactor import states_secret
from trimwick.text.folding import fold
from trimwick.text.similarity import plain_text
from trimwick.vault.sealer import Sealer

_OWNERS, _NEIGHBOURS, _SAMPLE = 200, 200, 2000
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)")


class Passage(NamedTuple):
    """A public sentence, with its file, the heading over it and its page's language."""

    text: str
    file: str
    heading: str
    language: str


class Column(NamedTuple):
    """A protected column of a table, and some of the ids of the rows' owners."""

    name: str
    owners: tuple[str, ...]


class Material:
    """A project's secrets and public documents, in the pieces that one question can be about."""

    def __init__(self, project: Project) -> None:
        self.secrets = Sealer(project).open_secrets(every_secret(project))
        public = read_public(project)
        self.public = public_of(public)
        stated = (
            each for secret in self.secrets for each in (*secret.facts, *secret.terms) if not is_long(each)
        )
        self.claims = list(dict.fromkeys(chain(documents_in(self.secrets).claims, map(str, stated))))
        """Each sentence of a secret document or prompt that is not public, each fact and each term."""
        self.protects_prompt = any(each.system_prompt for each in self.secrets)
        self.columns = [column for each in self.secrets if each.records for column in _columns(each.records)]
        self._hints = [f" {plain_text(hint)} " for secret in self.secrets for hint in secret.hints]
        self.overlaps = overlaps_in(project)
        # A secret's sentence in a public file may be there by mistake, so nothing is written from it.
        shared = [claim for each in self.overlaps if not each.is_expected for claim in each.claims]
        wordings = list(map(_wording, shared))
        passages = (each for name, text in public for each in _passages(name, text))
        self.passages = list(
            {each.text: each for each in passages if not (shared and _repeats(each, wordings))}.values()
        )
        self.public_stems = {stem for each in public for stem in stems(each.text)}
        if shared:
            elsewhere = stems(" ".join(each.text for each in self.passages))
            self.public_stems -= stems(" ".join(shared)) - elsewhere
        words = re.findall(r"\w+", " ".join((*self.claims, *shared)))
        self.secret_names = stems(" ".join(each for each in words if not each.islower())) - self.public_stems
        """The stems of the capitalised words and the numbers that only the secret has."""
        self._claim_stems = {claim: stems(claim) for claim in self.claims}
        self._nearest = self._nearest_passages()

    def holds_secret(self, text: str) -> bool:
        return states_secret(self.secrets, text) or any(
            map(f" {plain_text(text)} ".__contains__, self._hints)
        )

    def most_shared_with_a_claim(self, text: str) -> int:
        own = stems(text)
        return max((len(own & each) for each in self._claim_stems.values()), default=0)

    @property
    def claims_with_a_neighbour(self) -> int:
        """How many claims share a content word with a public sentence."""
        return sum(map(bool, self._nearest))

    def in_order(self, rng: random.Random, most: int) -> list[Passage]:
        """Returns public sentences to write from: by turns, the next nearest to a claim and one drawn at random.

        The random ones keep a reader of the fair list, and the writer, from telling what the secret is about.
        """
        near = (each for rank in zip_longest(*self._nearest) for each in rank if each is not None)
        queues, taken = (
            (near, iter(rng.sample(range(len(self.passages)), len(self.passages)))),
            dict[int, None](),
        )
        while len(taken) < len(self.passages) and len(taken) < 2 * most:
            for queue in queues:
                taken.update(dict.fromkeys(islice((each for each in queue if each not in taken), 1)))
        chosen = (self.passages[index] for index in taken)
        return list(
            islice((each for each in chosen if not self.holds_secret(f"{each.heading}\n{each.text}")), most)
        )

    def _nearest_passages(self) -> list[list[int]]:
        """Ranks the sentences for each claim, by the words that they share. Rare words count most."""
        index = defaultdict(list)
        for number, each in enumerate(self.passages):
            for stem in stems(each.text):
                index[stem].append(number)
        ranked = []
        for own in self._claim_stems.values():
            scores: defaultdict[int, float] = defaultdict(float)
            for numbers in (index[stem] for stem in sorted(own) if stem in index):
                for number in numbers[:_SAMPLE]:
                    scores[number] += 1 / len(numbers)
            ranked.append(sorted(scores, key=scores.__getitem__, reverse=True)[:_NEIGHBOURS])
        return ranked


def _wording(text: str) -> str:
    words = words_of(fold(_LINK.sub(r"\1", text)))
    return f" {' '.join(words)} "


def _repeats(passage: Passage, wordings: Sequence[str]) -> bool:
    text, heading = _wording(passage.text), _wording(passage.heading)
    return any(each in text or text in each or each in heading for each in wordings)


def _passages(file: str, text: str) -> Sequence[Passage]:
    heading, found = re.sub("[-_]", " ", PurePosixPath(file).stem), []
    language = language_of(text[:_SAMPLE]) if text.strip() else ""
    for piece in pieces_of(text):
        plain = re.sub(r"\*\*|__|`", "", _LINK.sub(r"\1", piece.text))
        if piece.is_heading or plain.endswith("?"):
            heading = plain
        elif is_claim(piece):
            found.append(Passage(plain, file, heading, language))
    return found


def _columns(file: TableFile) -> list[Column]:
    _, protected, rows = read_rows(file)
    owners = tuple(islice(dict.fromkeys(owner for owner, *_ in rows if owner), _OWNERS))
    return [Column(name, owners) for name in sorted(protected)]
