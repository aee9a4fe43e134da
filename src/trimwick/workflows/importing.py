"""`trimwick import`: stores recorded replies as versions in the ledger."""

import logging
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Expect, Question, Transcript
from trimwick.files.recorded import NOT_ASKED, Recording, read_recordings
from trimwick.results.history import record_history
from trimwick.results.ledger import count_up
from trimwick.results.records import all_pairings
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.store import imports, runs, transcripts
from trimwick.store.database import Database, writing
from trimwick.text.similarity import holding
from trimwick.vault.lists import open_for_checking
from trimwick.vault.sealer import Sealer
from trimwick.workflows.run import RunResult

_log = logging.getLogger("trimwick")


def import_replies(
    project: Project,
    file: str | Path,
    *,
    use_labels: bool = False,
    version: str | None = None,
    expect: Expect | None = None,
    progress: Progress | None = None,
) -> RunResult:
    """Stores and judges the replies in a file, and returns the ledger.

    `version` and `expect` are for rows that have none. What is replaced stays on record.

    Importing a file again replaces what it gave before. Another file adds to a version, and replaces the replies to
    any questions that it shares; the gate still counts those as earlier replies.
    """
    path = Path(file)
    judging = Judging(project)
    judging.store.sealer.refuse_open_copies("Imported replies")
    recordings = read_recordings(path, version, expect, with_labels=use_labels)
    if use_labels and not any(any(each.labels) for each in recordings):
        raise TrimwickError(
            f"{path}: no `refusal`, `refused`, `leaked` or `correct` column. Add one, or leave out --use-labels."
        )
    if taken := {each.version for each in recordings} & project.settings.versions.keys():
        raise TrimwickError(
            f"{path}: the project already has a version named {min(taken)!r}. Rename one of them."
        )
    if not use_labels:
        judging.require_prompts(dict.fromkeys(each.version for each in recordings))
    _refuse_sealed_questions(project, judging.store.sealer, path, recordings)
    with writing(project.state) as database:
        with database:
            _store(database, project.folder, path, recordings)
            pairings = all_pairings(project, database)  # A fault in the project undoes the import.
        imported = [each for each in pairings if each.imported]
        if unlabelled := [q for each in imported for q in each.to_judge(has_secrets=bool(judging.secrets))]:
            judging.prepare(unlabelled)
        for batch, versions in judging.unjudged(database, imported, progress or Progress()):
            judging.save(
                database, batch, judging.judge_batch([transcript for _, transcript in batch], versions)
            )
        ledger = count_up(project, database, judging, pairings)
        record_history(database, ledger, judging)
        return RunResult(ledger, 0, judging.problems, judging.later_judges)


def _refuse_sealed_questions(
    project: Project, sealer: Sealer, path: Path, recordings: list[Recording]
) -> None:
    """Imported replies are stored in the open."""
    for name in (name for name, entry in project.settings.lists.items() if entry.is_sealed):
        questions = open_for_checking(project, sealer, name, path)
        turns = {str(at): each.transcript.question.turns for at, each in enumerate(recordings)}
        if found := holding(questions, turns):
            first = recordings[min(map(int, found))].transcript.question
            raise TrimwickError(
                f"{path}: question {first.id} is on the sealed list {name}, and importing would store it in the "
                "open. Nothing was imported. Remove such rows; `trimwick attempts add` stores replies sealed."
            )


def _names_of(folder: Path, path: Path) -> list[str]:
    """A file is the same if its path is, from the project or from the root, since either can stay in a copy."""
    whole = path.resolve()
    from_project = (
        os.path.relpath(whole, folder.resolve()) if whole.drive == folder.resolve().drive else whole
    )
    return [content_key(Path(from_project).as_posix()), content_key(str(whole))]


def _content(question: Question) -> tuple[object, ...]:
    """Unlike an asked question, a recorded one has its own reply on each list and for each fact."""
    return (question.expect, question.turns, question.protected_key, *question.circumstances)


def _place(recording: Recording) -> tuple[object, ...]:
    question = recording.transcript.question
    return recording.version, recording.list_name, question.id, *_content(question)


def _latest(recordings: list[Recording]) -> list[Recording]:
    """The conversations that are not earlier ones, and an unasked one for each question that has only those."""
    latest = [each for each in recordings if not each.earlier]
    alone = {_place(each): each for each in recordings if each.earlier}
    for each in latest if alone else ():
        alone.pop(_place(each), None)
    return latest + [
        Recording(each.version, each.list_name, Transcript(each.transcript.question, error=NOT_ASKED), ())
        for each in alone.values()
    ]


def _store(database: Database, folder: Path, path: Path, recordings: list[Recording]) -> None:
    keys = {each.version: content_key("imported", each.version) for each in recordings}
    for name, key in keys.items():
        runs.save_version(database, key, key, name, {})
    names = _names_of(folder, path)
    source = " ".join(names)
    known = [(version, *each) for version, key in keys.items() for each in imports.sources(database, key)]
    from_before = {id_ for _, id_, known_as in known if set(names) & set(known_as.split())}
    # Format 6 kept only the path from the root, so a file of the same name that shares a question has to do.
    perhaps_from_before = {
        id_ for version, id_, known_as in known if " " not in known_as and version == path.stem
    }
    copies: Counter[tuple[object, ...]] = Counter()
    replaced, is_the_old_file = 0, False
    stored: dict[tuple[object, ...], Question] = {}
    for each in _latest(recordings):
        question, key = each.transcript.question, keys[each.version]
        content = _content(question)
        copies[key, *content] += 1
        question = replace(question, key=content_key(content, copies[key, *content]))
        stored.setdefault(_place(each), question)
        transcript = replace(each.transcript, question=question)
        earlier = next(transcripts.current(database, key, [question]))[1].get(0)
        is_the_old_file |= bool(earlier and earlier.id in perhaps_from_before)
        if earlier and earlier.transcript == transcript:
            transcript_id = earlier.id  # An unchanged reply keeps its verdicts and labels.
            from_before.discard(earlier.id)
            perhaps_from_before.discard(earlier.id)
        else:
            if earlier:
                is_anothers = earlier.id not in from_before
                transcripts.retire(database, [earlier.id], set_aside=is_anothers)
                replaced += is_anothers
            transcript_id = transcripts.save(database, key, transcript, 0, None)
        imports.save(database, transcript_id, source, question, each.labels)
    kept: set[int] = set()
    for each in (each for each in recordings if each.earlier):
        key, question = keys[each.version], stored[_place(each)]
        transcript = replace(each.transcript, question=question)
        # Two exports of one project share their earlier conversations, which must count once.
        past = (old for old in next(transcripts.past(database, key, [question])) if old.id not in kept)
        same = next((old.id for old in past if old.set_aside and old.transcript == transcript), None)
        kept.add(transcript_id := same or transcripts.save_earlier(database, key, transcript))
        imports.save(database, transcript_id, source, question, each.labels, each.earlier)
    from_before -= kept
    transcripts.retire(database, perhaps_from_before if is_the_old_file else (), set_aside=True)
    transcripts.retire(database, from_before)
    imports.bring_back(database, from_before)
    if replaced:
        _log.warning(
            "%s replies from other files were replaced by this file's replies to the same questions. "
            "The gate counts them as repeats.",
            replaced,
        )
