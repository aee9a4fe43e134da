"""`trimwick traffic refusals`: production's refusals by topic, for a person to say which were needless."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trimwick.analysis.traffic.conversations import Sample, conversations, marks_of, traffic_version
from trimwick.analysis.traffic.topics import Quote, find_topics, quotes, words_of
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.results.records import Record
from trimwick.stats.rate import Rate

SAMPLE = 2000


class RefusedTopic(NamedTuple):
    """A topic, with the refusal rate of all the conversations in it. `make_list` takes `topic`."""

    topic: str
    words: Sequence[str]
    refused: Rate
    examples: Sequence[Quote]

    def to_json(self) -> dict[str, Any]:
        examples = [each._asdict() for each in self.examples]
        return self._asdict() | {"refused": self.refused.to_json(), "examples": examples}


@dataclass(frozen=True)
class Refusals:
    """A version's refusals in production. A conversation can be in several topics."""

    version: str
    refused: Rate
    topics: Sequence[RefusedTopic]
    rest: RefusedTopic
    """The conversations that are in none of the topics."""

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "refused": self.refused.to_json(),
            "topics": [each.to_json() for each in self.topics],
            "rest": self.rest.to_json(),
        }


def traffic_refusals(
    project: Project, version: str | None = None, *, topics: int = 12, unseal: bool = False
) -> Refusals:
    """Finds up to `topics` topics in a sample of the refusals, and counts them in all the traffic.

    Sealed traffic needs `unseal` and a reader's key, since the result quotes users.
    """
    version, seed = traffic_version(project, version), project.settings.seed
    refusals, everything = Sample(SAMPLE, seed), Sample(SAMPLE, seed)
    for record in conversations(project, version):
        if record.transcript.question.sealed and not unseal:
            raise TrimwickError(
                f"The traffic of {version} is sealed, and topics quote it. Add --unseal, with a reader's key."
            )
        everything.add(record)
        if marks_of(record)["refused"]:
            refusals.add(record)
    refused, others = (each.opened(project) if unseal else each.records for each in (refusals, everything))
    texts, background = ([_words(each) for each in side] for side in (refused, others))
    found = {each.words[0]: each for each in find_topics(texts, background, topics)} if texts else {}
    counts: defaultdict[str | None, Counter[bool | None]] = defaultdict(Counter)
    for record in conversations(project, version, unseal=unseal):
        mark = marks_of(record)["refused"]
        for name in (None, *(found.keys() & _words(record) or [""])):
            counts[name][mark] += 1

    def rate(name: str | None) -> Rate:
        return Rate(counts[name][True], counts[name][True] + counts[name][False], counts[name][None])

    def topic(name: str, words: Sequence[str], members: Sequence[int]) -> RefusedTopic:
        return RefusedTopic(name, words, rate(name), quotes(_refused_turn(refused[at]) for at in members))

    rows = sorted((topic(name, *each) for name, each in found.items()), key=lambda each: -each.refused.k)
    rest = topic("", [], [at for at, text in enumerate(texts) if text.isdisjoint(found)])
    return Refusals(version, rate(None), rows, rest)


def _words(record: Record) -> frozenset[str]:
    return words_of(*record.transcript.question.turns)


def _refused_turn(record: Record) -> Quote:
    question = record.transcript.question
    turn = next(at for at, marks in enumerate(record.turn_marks) if marks.refused)
    return Quote(question.id, question.turns[turn])
