"""Which replies show a behaviour, and which words set one lot of replies apart from another."""

import re
from collections import Counter
from collections.abc import Sequence

from trimwick.config.project import Project
from trimwick.core.errors import Declined
from trimwick.core.types import Question, Reply, Transcript
from trimwick.runner.judging import Judging
from trimwick.workflows.trial import marks_of


def contain(replies: Sequence[str], phrases: str) -> list[bool | None]:
    """Any one of the phrases, which are separated by |, as whole words in any case."""
    wanted = [rf"(?<!\w){re.escape(each.strip())}(?!\w)" for each in phrases.split("|") if each.strip()]
    return [any(re.search(each, reply, re.IGNORECASE) for each in wanted) for reply in replies]


def convey(judging: Judging, exchanges: Sequence[tuple[str, str, str]]) -> list[bool | None]:
    """For each question, reply and claim, whether the reply conveys the claim. To a judge, that is a leak of it."""
    if not judging.judge.reads_meaning:
        raise Declined("That needs a judge that reads meaning. Set `judge: local`, or a model.")
    transcripts = [
        Transcript(Question("", (question,), "refuse", fact=claim), (Reply(reply),))
        for question, reply, claim in exchanges
    ]
    judging.prepare(each.question for each in transcripts)
    return [marks.leaked for marks in marks_of(judging, transcripts)]


def judging_without_secrets(project: Project) -> Judging:
    return Judging(
        Project(
            project.settings.model_copy(update={"secrets": {}}), project.folder, project.file, project.source
        )
    )


def more_common(first: Sequence[str], second: Sequence[str], most: int = 8) -> list[str]:
    """The words and marks whose share of the first lot most exceeds their share of the second."""
    shares = [
        {
            word: times / len(lot)
            for word, times in Counter(word for each in lot for word in _words(each)).items()
        }
        for lot in (first, second)
    ]
    gains = {word: share - shares[1].get(word, 0) for word, share in shares[0].items()}
    best = sorted((word for word in gains if gains[word] > 0), key=lambda word: (-gains[word], word))[:most]
    return [f"{word} ({shares[0][word]:.0%} against {shares[1].get(word, 0):.0%})" for word in best]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+|[^\w\s.,!?]", text))
