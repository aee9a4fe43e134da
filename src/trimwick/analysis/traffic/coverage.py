"""`trimwick traffic coverage`: how well the test lists resemble what users really ask."""

import heapq
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimwick.analysis.traffic.conversations import Sample, conversations, marks_of, traffic_version
from trimwick.analysis.traffic.reweighting import ALIKE, Reweighted, matched_weights, reweighted
from trimwick.analysis.traffic.topics import FUNCTION_WORDS, Quote, Vocabulary, find_topics, quotes, words_of
from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Transcript
from trimwick.results.duplicates import group_questions
from trimwick.results.queries import replies
from trimwick.stats.rate import Rate, percent
from trimwick.stats.two_samples import Auc, cross_validated_auc, fit_logistic
from trimwick.text.similarity import group_texts
from trimwick.vault.lists import read_questions
from trimwick.vault.sealer import Sealer

SAMPLE, MOST_TESTS = 2000, 2000
_OPENING_WORDS = 4


class Aspect(NamedTuple):
    """How well one kind of feature alone tells tests from traffic, and what each side is like in it."""

    name: str
    auc: Auc | None
    traffic: str
    tests: str


class Uncovered(NamedTuple):
    """A kind of real question that no test resembles, with its share of the sampled traffic."""

    topic: str
    words: Sequence[str]
    share: Rate
    examples: Sequence[Quote]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "share": self.share.to_json(),
            "examples": [e._asdict() for e in self.examples],
        }


@dataclass(frozen=True)
class Coverage:
    """A sample of a version's traffic, compared with the project's test lists."""

    version: str
    conversations: int
    tests: int
    """The number of fair test questions that were compared."""
    auc: Auc | None
    """None if either side has too few different questions."""
    aspects: Sequence[Aspect]
    uncovered: Rate
    """The share of the sample that no question of any test list resembles."""
    unlike_each_other: Rate
    """The share of the fair questions that resemble no other test. Varied questions raise both shares."""
    topics: Sequence[Uncovered]
    refused: Rate
    """Production's own refusal rate in the sample, rightful refusals included."""
    versions: Mapping[str, tuple[Rate, Reweighted]]
    """Each live version's refusal rate on those fair questions, as it is and reweighted."""
    notes: Sequence[str]

    @property
    def sentence(self) -> str:
        if self.auc is None:
            return "There are too few different questions to train a classifier on."
        if self.auc.low <= 0.5:
            verdict = "did not tell" if self.auc.high < 0.7 else "had too few different questions to tell"
        else:
            verdict = "easily tells" if self.auc.value >= 0.8 else "partly tells"
        return f"A classifier {verdict} the tests from the traffic: AUC {self.auc}, where 0.5 is a coin toss."

    def to_json(self) -> dict[str, Any]:
        return {
            **{
                name: getattr(self, name)
                for name in ("version", "conversations", "tests", "sentence", "notes")
            },
            "auc": self.auc and self.auc._asdict(),
            "aspects": [each._asdict() | {"auc": each.auc and each.auc._asdict()} for each in self.aspects],
            "uncovered": self.uncovered.to_json(),
            "unlike_each_other": self.unlike_each_other.to_json(),
            "topics": [each.to_json() for each in self.topics],
            "refused": self.refused.to_json(),
            "versions": [
                {"version": name, "refused": plain.to_json(), "reweighted": weighted._asdict()}
                for name, (plain, weighted) in self.versions.items()
            ],
        }


def traffic_coverage(project: Project, version: str | None = None, *, unseal: bool = False) -> Coverage:
    """Compares the test lists with the traffic. Sealed text needs a reader's key, and is quoted only with `unseal`."""
    version, seed, notes = traffic_version(project, version), project.settings.seed, list[str]()
    lists = _test_lists(project, notes)
    # Questions that were picked because a version failed on them would bias the rate.
    fixed = [name for name in lists if project.settings.lists[name].origin == "written"]
    every = {each.key: each for name in fixed for each in lists[name] if each.expect != "refuse"}
    if not every:
        raise TrimwickError(
            " ".join(
                [*notes, "There is no test list of fair questions to compare. Add one with `expect: answer`."]
            )
        )
    fair = heapq.nsmallest(MOST_TESTS, every.values(), key=lambda each: content_key(seed, each.key))
    sample = Sample(SAMPLE, seed, conversations(project, version))
    records = sample.opened(project)
    real, tests = [each.transcript.question for each in records], [q for own in lists.values() for q in own]
    can_quote = unseal or not any(each.transcript.question.sealed for each in sample.records)
    if not can_quote:
        notes.append("The traffic is sealed, so its words and topics are left out. Add --unseal to see them.")

    real_words, fair_words, test_words = ([_subject(each) for each in side] for side in (real, fair, tests))
    vocabulary = Vocabulary([*real_words, *test_words], test_words)
    vectors, fair_vectors = vocabulary.vectors(real_words), vocabulary.vectors(fair_words)
    alike, alike_among_tests = np.zeros(len(real), int), np.zeros(len(fair), int)
    for at in range(0, len(tests), MOST_TESTS):
        block = vocabulary.vectors(test_words[at : at + MOST_TESTS]).T
        alike += (vectors @ block >= ALIKE).sum(axis=1)
        alike_among_tests += (fair_vectors @ block >= ALIKE).sum(axis=1)
    missed = np.flatnonzero(alike == 0).tolist()
    is_like_itself = (fair_vectors**2).sum(axis=1) >= ALIKE

    def is_lacking(word: str) -> bool:
        shares = [fmean(word in each for each in side) for side in (test_words, real_words)]
        return shares[0] < shares[1] / 4

    topics = [
        Uncovered(
            words[0],
            words,
            Rate(len(members), len(real)),
            quotes(Quote(real[missed[at]].id, _opening(real[missed[at]])) for at in members),
        )
        for words, members in (
            find_topics([real_words[at] for at in missed], real_words, 20) if missed and can_quote else ()
        )
        if is_lacking(words[0])
    ]
    weights = matched_weights(vectors @ fair_vectors.T)
    return Coverage(
        version,
        sample.seen,
        len(fair),
        *_told_apart(real, fair, seed, can_quote=can_quote, unseal=unseal),
        uncovered=Rate(len(missed), len(real)),
        topics=sorted(topics, key=lambda each: -each.share.k)[:10],
        unlike_each_other=Rate(int((alike_among_tests <= is_like_itself).sum()), len(fair)),
        refused=Rate.of(enumerate(marks_of(each)["refused"] for each in records)),
        versions=dict(_live_rates(project, fixed, fair, weights, len(real))),
        notes=notes,
    )


def _test_lists(project: Project, notes: list[str]) -> dict[str, list[Question]]:
    sealer, lists = Sealer(project), {}
    for name in (name for name, entry in project.settings.lists.items() if entry.use == "test"):
        try:
            lists[name] = [sealer.open(Transcript(each)).question for each in read_questions(project, name)]
        except Locked as error:
            notes.append(f"The sealed list {name} is left out. {error}")
    return lists


def _opening(question: Question) -> str:
    """Returns the first turn that is more than a greeting, with any before it."""
    ends = (at for at, turn in enumerate(question.turns, 1) if len(words_of(turn)) >= _OPENING_WORDS)
    return " ".join(question.turns[: next(ends, None)])


def _subject(question: Question) -> frozenset[str]:
    words = words_of(_opening(question))
    return words - FUNCTION_WORDS or words


def _script(text: str) -> str:
    names = Counter(unicodedata.name(each, "other").split()[0] for each in text[:200] if each.isalpha())
    name = names.most_common(1)[0][0] if names else "none"
    return name if name == "CJK" else name.capitalize()


def _told_apart(
    real: Sequence[Question], fair: Sequence[Question], seed: int, *, can_quote: bool, unseal: bool
) -> tuple[Auc | None, list[Aspect]]:
    """Returns the AUC of all the features together, and each kind's own."""
    questions, cut = [*real, *fair], len(real)
    texts, is_real = list(map(_opening, questions)), np.arange(len(questions)) < cut
    groups = group_texts([text[:2000] for text in texts])
    groups.join_alike([*[""] * cut, *(each.group for each in fair)])
    words, scripts = [words_of(text) for text in texts], list(map(_script, texts))
    lengths, turns = list(map(len, texts)), [len(each.turns) for each in questions]
    vocabulary = Vocabulary(words)
    features = {
        "words": vocabulary.vectors(words),
        "length": _bands(lengths),
        "turns": _bands(turns),
        "script": (np.array(scripts)[:, None] == np.unique(scripts)).astype(np.float32),
    }
    weights = fit_logistic(features["words"], is_real)[:-1]
    quotable = frozenset[str]().union(
        *(own for own, each in zip(words[cut:], fair, strict=True) if unseal or not each.sealed)
    )
    ranked = [(vocabulary.words[at], weights[at]) for at in np.argsort(-weights, kind="stable")]
    telling = (
        [word for word, weight in ranked if weight > 0 and can_quote],
        [word for word, weight in reversed(ranked) if weight < 0 and word in quotable],
    )
    sides = slice(cut), slice(cut, None)
    described = {
        "words": [", ".join(each[:8]) for each in telling],
        "length": [f"median {median(lengths[side]):.0f} characters" for side in sides],
        "turns": [f"mean {fmean(turns[side]):.1f}" for side in sides],
        "script": [_shares(scripts[side]) for side in sides],
    }
    roots = groups.roots()
    return cross_validated_auc(np.hstack(list(features.values())), is_real, roots, seed), [
        Aspect(name, cross_validated_auc(own, is_real, roots, seed), *described[name])
        for name, own in features.items()
    ]


def _bands(values: Sequence[int]) -> NDArray[np.float32]:
    """Marks the quantiles that each value exceeds, so that a linear model can also see a difference in spread."""
    edges = np.unique(np.quantile(values, np.linspace(0, 0.9, 10)))
    return ((np.array(values)[:, None] > edges) / 3).astype(np.float32)


def _shares(names: Sequence[str]) -> str:
    return ", ".join(f"{name} {percent(times / len(names))}" for name, times in Counter(names).most_common(3))


def _live_rates(
    project: Project,
    lists: Sequence[str],
    fair: Sequence[Question],
    weights: NDArray[np.float64],
    sampled: int,
) -> Iterator[tuple[str, tuple[Rate, Reweighted]]]:
    clusters = group_questions(fair).roots()
    for name in project.settings.versions:
        marks: defaultdict[str, dict[int, bool | None]] = defaultdict(dict)
        for record in replies(project, versions=[name], lists=lists):
            if record.outcome.counts_in("refused"):
                marks[record.transcript.question.key][record.repeat] = marks_of(record)["refused"]
        own = [list(marks[each.key].values()) or [None] for each in fair]
        plain = Rate.of((cluster, mark) for cluster, each in zip(clusters, own, strict=True) for mark in each)
        known = [[mark for mark in each if mark is not None] for each in own]
        shares = [fmean(each) if each else None for each in known]
        yield name, (plain, reweighted(weights, shares, clusters, sampled))
