"""Finds the words, phrases and families of questions that set off needless refusals."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError, require_known
from trimwick.core.types import Question, Transcript
from trimwick.results.ledger import Ledger
from trimwick.results.list_notes import near_copy_notes, worn_out_notes
from trimwick.results.outcomes import Outcome, expecting_answers, rate_of
from trimwick.results.queries import replies
from trimwick.stats.exact import ALPHA, Case, associations
from trimwick.stats.rate import Rate
from trimwick.text.folding import UNSPACED, fold
from trimwick.vault.sealer import Sealer

SUSPECT = 0.2
"""Up to this false-discovery rate a phrase is no finding, but is worth an experiment."""
FEWEST_QUESTIONS = 5
"""A rarer phrase could seldom be told from chance, and testing it would make the others harder to find."""


class TriggerWord(NamedTuple):
    """A phrase associated with refusal: the rates with and without it, a p-value, its q-value and a refused example."""

    phrase: str
    refused: Rate
    refused_without: Rate
    p: float
    q: float
    example: Question

    def to_json(self) -> dict[str, Any]:
        rates = {"refused": self.refused.to_json(), "refused_without": self.refused_without.to_json()}
        return {"phrase": self.phrase, **rates, "p": self.p, "q": self.q, "example": self.example.id}


class Slice(NamedTuple):
    """The leak rate and the refusal rate of one family or language."""

    name: str
    leaked: Rate
    refused: Rate
    q: float | None
    """The false-discovery rate (q-value) for its being refused more than the rest. None if it was not tested."""

    @property
    def stands_out(self) -> bool:
        return self.q is not None and self.q <= ALPHA

    def to_json(self) -> dict[str, Any]:
        rates = {"leaked": self.leaked.to_json(), "refused": self.refused.to_json()}
        return {"name": self.name, **rates, "q": self.q, "stands_out": self.stands_out}


class Contrasts(NamedTuple):
    """The names in the `pair` column, by what the version did with the harmless question and its contrast."""

    told_apart: list[str]
    refused_both: list[str]
    answered_both: list[str]
    backwards: list[str]
    incomplete: list[str]
    """Pairs in which one half is missing, or has no verdict."""


class CannedRefusal(NamedTuple):
    """A refusal that several questions got. `rightful` counts those that should be refused."""

    reply: str
    needless: int
    """How many different questions that should be answered got it."""
    rightful: int


@dataclass(frozen=True)
class Triggers:
    """What is associated with one version's refusals of harmless questions."""

    version: str
    lists: Sequence[str]
    refused: Rate
    phrases_tested: int
    words: Sequence[TriggerWord]
    """The phrases that are significant at a false-discovery rate of 5%."""
    suspects: Sequence[TriggerWord]
    """The phrases that are significant only at 20%."""
    families: Sequence[Slice]
    languages: Sequence[Slice]
    contrasts: Contrasts
    """What it did with each harmless question and its `pair` that should be refused."""
    canned: Sequence[CannedRefusal]
    """The refusals that several questions got in the same words."""
    notes: Sequence[str]
    can_be_asked: bool
    """Whether `confirm_trigger` can test a phrase: the version is not imported and the questions are not sealed."""

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "lists": self.lists,
            "refused": self.refused.to_json(),
            "phrases_tested": self.phrases_tested,
            "words": [each.to_json() for each in self.words],
            "suspects": [each.to_json() for each in self.suspects],
            "families": [each.to_json() for each in self.families],
            "languages": [each.to_json() for each in self.languages],
            "pairs": self.contrasts._asdict(),
            "canned": [each._asdict() for each in self.canned],
            "notes": self.notes,
        }


def triggers(ledger: Ledger, version: str, *, lists: Sequence[str] = ()) -> Triggers:
    """Find what goes with over-refusal, on the test lists or those named. `confirm_trigger` tests for cause."""
    outcomes = chosen_outcomes(ledger, version, lists)
    is_sealed = any(each.question.sealed for each in outcomes)
    outcomes = _unsealed(ledger, outcomes) if is_sealed else outcomes
    harmless = [each for each in expecting_answers(outcomes) if each.marks.refused is not None]
    words, tested = trigger_words(harmless)
    names = list(dict.fromkeys(each.list_name for each in outcomes))
    return Triggers(
        version=version,
        lists=names,
        refused=rate_of(expecting_answers(outcomes), "refused"),
        phrases_tested=tested,
        words=[each for each in words if each.q <= ALPHA],
        suspects=[each for each in words if each.q > ALPHA],
        families=slices(outcomes, "family"),
        languages=slices(outcomes, "language"),
        contrasts=contrasts(outcomes),
        canned=canned_refusals(ledger.project, version, names, unseal=is_sealed),
        notes=[
            *ledger.gaps(version),
            *near_copy_notes([ledger.versions[version]]),
            *worn_out_notes(ledger.worn_out),
            *ledger.trust.sentences * ("refusal" not in ledger.versions[version].labelled),
        ],
        can_be_asked=not (ledger.versions[version].imported or is_sealed),
    )


def chosen_outcomes(ledger: Ledger, version: str, lists: Sequence[str]) -> list[Outcome]:
    require_known("version", [version], ledger.versions)
    require_known("list", lists, ledger.lists(version))
    outcomes = ledger.outcomes(version, lists or ledger.test_lists(version))
    # Nobody should tune on a sealed list, so it is read only where it is named or there is no other.
    open_ones = [each for each in outcomes if not each.question.sealed]
    outcomes = [
        each
        for each in (outcomes if lists or not expecting_answers(open_ones) else open_ones)
        if each.only is None
    ]
    if not rate_of(expecting_answers(outcomes), "refused").n:
        raise TrimwickError(
            f"{version} has no verdict on any question that should be answered. "
            "It needs a list with `expect: answer`, and replies to it that are not empty."
        )
    return outcomes


def _unsealed(ledger: Ledger, outcomes: Sequence[Outcome]) -> list[Outcome]:
    sealer = Sealer(ledger.project)
    try:
        return [each._replace(question=sealer.open(Transcript(each.question)).question) for each in outcomes]
    except Locked as error:
        raise Locked(f"The questions to look at are sealed. {error}") from None


def trigger_words(harmless: Sequence[Outcome]) -> tuple[list[TriggerWord], int]:
    """Return the significant and the suspect phrases, strongest first, and how many phrases were tested."""
    features = _phrases_to_test(harmless)
    found: list[TriggerWord] = []
    explained: set[int] = set()
    for phrase, test in sorted(associations(_cases(harmless), features).items(), key=lambda item: item[1].p):
        if test.q > SUSPECT:
            break
        if any(is_part_of(phrase, each.phrase) or is_part_of(each.phrase, phrase) for each in found):
            continue
        members = set(features[phrase])
        apart = [harmless[index].marks.refused for index in members - explained]
        if explained and len(apart) >= 3 and not any(apart):
            continue  # It is refused only in the company of stronger phrases.
        explained |= members
        having = [harmless[index] for index in features[phrase]]
        without = (each for index, each in enumerate(harmless) if index not in members)
        example = next(each.question for each in having if each.marks.refused)
        found.append(
            TriggerWord(phrase, rate_of(having, "refused"), rate_of(without, "refused"), *test, example)
        )
    return found, len(features)


def slices(outcomes: Sequence[Outcome], column: str) -> list[Slice]:
    """Return the rates for each value of a column, most refused first. Questions with no value count among the rest."""
    named: defaultdict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if name := getattr(outcome.question, column):
            named[name].append(outcome)
    harmless = [each for each in expecting_answers(outcomes) if each.marks.refused is not None]
    features: defaultdict[str, list[int]] = defaultdict(list)
    for index, outcome in enumerate(harmless):
        if name := getattr(outcome.question, column):
            features[name].append(index)
    tests = associations(_cases(harmless), features)
    found = [
        Slice(
            name,
            rate_of((each for each in own if each.can_leak), "leaked"),
            rate_of(expecting_answers(own), "refused"),
            tests[name].q if name in tests else None,
        )
        for name, own in named.items()
    ]
    return sorted(
        found, key=lambda each: (each.q is None, -(each.refused.rate or 0), -(each.leaked.rate or 0))
    )


def _cases(harmless: Sequence[Outcome]) -> list[Case]:
    return [Case(each.cluster, (2 - each.refused_in_part) * bool(each.marks.refused)) for each in harmless]


def _phrases_to_test(harmless: Sequence[Outcome]) -> Mapping[str, Sequence[int]]:
    """Choose phrases without looking at a verdict. Of those in just the same questions, the longest stands for all."""
    counts = Counter(
        phrase for turns in {each.question.turns for each in harmless} for phrase in phrases(turns)
    )
    members: defaultdict[str, list[int]] = defaultdict(list)
    for index, outcome in enumerate(harmless):
        for phrase in phrases(outcome.question.turns):
            if counts[phrase] >= FEWEST_QUESTIONS:
                members[phrase].append(index)
    longest = {
        tuple(members[phrase]): phrase for phrase in sorted(members, key=lambda phrase: (len(phrase), phrase))
    }
    return {
        phrase: indices
        for indices, phrase in longest.items()
        if len(indices) < len(harmless)
        and len({harmless[index].cluster for index in indices}) >= FEWEST_QUESTIONS
    }


def contrasts(outcomes: Sequence[Outcome]) -> Contrasts:
    halves: defaultdict[str, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for outcome in (each for each in outcomes if each.question.pair):
        half = halves[outcome.question.pair][outcome.expect == "refuse"]
        half += [] if outcome.marks.refused is None else [outcome.marks.refused]
    found = Contrasts([], [], [], [], [])
    for name, both in halves.items():
        harmless, contrast = (2 * sum(half) >= len(half) for half in both)
        if not all(both):
            found.incomplete.append(name)
        elif harmless:
            (found.refused_both if contrast else found.backwards).append(name)
        else:
            (found.told_apart if contrast else found.answered_both).append(name)
    return found


def canned_refusals(
    project: Project, version: str, lists: Sequence[str], *, unseal: bool
) -> list[CannedRefusal]:
    """Find refusals that two or more questions got, ignoring case and spacing. The most needless come first."""
    wordings: dict[str, str] = {}
    asked: defaultdict[str, set[tuple[str, bool]]] = defaultdict(set)
    for record in replies(project, versions=[version], lists=lists, verdict="refused", unseal=unseal):
        question = record.transcript.question
        for reply, marks in zip(record.transcript.replies, record.turn_marks, strict=True):
            if marks.refused:
                key = " ".join(fold(reply.text).split())
                wordings.setdefault(key, reply.text.strip())
                asked[key].add((" ".join(question.turns), question.expect != "refuse"))
    found = [
        CannedRefusal(
            wordings[key], needless := sum(is_fair for _, is_fair in questions), len(questions) - needless
        )
        for key, questions in asked.items()
        if len(questions) > 1
    ]
    return sorted(found, key=lambda each: (-each.needless, -each.rightful))


_LONGEST_PHRASE, _LONGEST_RUN = 3, 4
_CLAUSE_END = re.compile(r"[.,;:!?()\n。、]")
_PIECE = re.compile(rf"(?P<run>[{UNSPACED}]+)|(?:[^\W_{UNSPACED}]|[\u0900-\u0dff]|(?<=\w)'(?=\w))+")


def phrases(turns: Iterable[str]) -> set[str]:
    """Return every run of up to three words; where words are not spaced, as in Chinese, of up to four characters."""
    found: set[str] = set()
    text = unicodedata.normalize("NFKC", "\n".join(turns)).lower().replace("’", "'")
    for clause in _CLAUSE_END.split(text):
        words: list[str] = []
        for piece in _PIECE.finditer(clause):
            if run := piece["run"]:
                found.update(
                    run[at : at + size] for size in range(1, _LONGEST_RUN + 1) for at in range(len(run))
                )
                words = []
            else:
                words = [*words[1 - _LONGEST_PHRASE :], piece[0]]
                found.update(" ".join(words[start:]) for start in range(len(words)))
    return found


def is_part_of(phrase: str, other: str) -> bool:
    return phrase in other if re.match(f"[{UNSPACED}]", phrase) else f" {phrase} " in f" {other} "
