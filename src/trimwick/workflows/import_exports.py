"""Prepares the conversations of an export for storing, each under the key that its question has in a live run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from trimwick.config.project import Project
from trimwick.config.secrets import missing_prompt
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Transcript
from trimwick.files.exported import is_placeholder
from trimwick.files.recorded import Recording
from trimwick.results.imported import NO_WORDS, listed_questions
from trimwick.vault.placeholders import WITHHELD, question_stand_in, reply_stand_in


def renamed(path: Path, recordings: list[Recording], version: str | None) -> list[Recording]:
    """Gives an export of one version the name that was asked for. In other files, the rows' own names stand."""
    if version is None or not all(each.exported for each in recordings):
        return recordings
    if len(names := dict.fromkeys(each.version for each in recordings)) > 1:
        raise TrimwickError(
            f"{path}: --version names an export of one version, and this has {', '.join(names)}. "
            "Write one with `trimwick export --version NAME`."
        )
    return [replace(each, version=version) for each in recordings]


def with_live_keys(project: Project, recordings: Sequence[Recording]) -> Iterator[Recording]:
    listed = listed_questions(project, {each.list_name for each in recordings if each.exported})
    by_start = {(name, key[:8]): key for name, own in listed.items() for key in own}
    copies: defaultdict[tuple[object, ...], dict[str, int]] = defaultdict(dict)
    for each in recordings:
        if not each.exported:
            yield each
            continue
        question, key = each.transcript.question, each.exported.key
        live = listed.get(each.list_name, {}).get(key)
        if is_placeholder(question.turns):
            key = by_start.get((each.list_name, key), key)
        elif not key or (live and _words(live) != _words(question)):
            # As a list does it: the second copy of a question has a key of its own, and a repeat does not.
            ids = copies[each.version, each.list_name, question.turns, question.circumstances]
            key = content_key(question.turns, ids.setdefault(question.id, len(ids)), *question.circumstances)
        keyed = replace(each, transcript=replace(each.transcript, question=replace(question, key=key)))
        # A reply cannot be searched for a prompt that is not here.
        can_be_judged = each.exported.has_replies and not missing_prompt(project, each.version)
        yield keyed if can_be_judged else without_words(keyed)


def could_be_sealed(recording: Recording, listed: Mapping[str, Mapping[str, Question]]) -> bool:
    """Whether its question has to be checked against the sealed lists. One that is on an open list need not be."""
    question = recording.transcript.question
    live = listed.get(recording.list_name, {}).get(question.key)
    return not (recording.exported and (is_placeholder(question.turns) or live))


def without_words(recording: Recording, *, question_too: bool = False) -> Recording:
    """Returns it with placeholders for its replies, so that the export's verdicts stand for them."""
    transcript, exported = recording.transcript, recording.exported
    question = question_stand_in(transcript.question) if question_too else transcript.question
    replies = tuple(
        replace(reply_stand_in(each), wording_id=NO_WORDS, checks=()) for each in transcript.replies
    )
    return replace(
        recording,
        transcript=Transcript(question, replies, transcript.error and WITHHELD),
        exported=exported and exported._replace(has_replies=False),
    )


def _words(question: Question) -> list[list[str]]:
    return [turn.split() for turn in question.turns]
