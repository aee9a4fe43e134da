"""`trimwick import`: stores recorded replies as versions in the ledger."""

import logging
import os
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Expect, Question, Transcript, Verdict
from trimwick.files.recorded import NOT_ASKED, Recording, read_recordings
from trimwick.results.history import record_history
from trimwick.results.imported import VERDICTS_OF_EXPORT, listed_questions, stored_key, verdicts_of_export
from trimwick.results.ledger import count_up
from trimwick.results.records import all_pairings
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.store import imports, runs, transcripts
from trimwick.store.database import Database, writing
from trimwick.store.transcripts import StoredTranscript
from trimwick.text.similarity import holding
from trimwick.vault.lists import open_for_checking
from trimwick.vault.sealer import Sealer
from trimwick.workflows.import_exports import could_be_sealed, renamed, with_live_keys, without_words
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

    `version` and `expect` are for rows that have none. An export keeps its lists, and `version` renames it.
    What is replaced stays on record.

    Importing a file again replaces what it gave before. Another file adds to a version, and replaces the replies to
    any questions that it shares; the gate still counts those as earlier replies.
    """
    path = Path(file)
    judging = Judging(project)
    recordings = renamed(path, read_recordings(path, version, expect, with_labels=use_labels), version)
    recordings = list(with_live_keys(project, recordings))
    if any(
        not each.exported or (each.exported.has_replies and each.transcript.replies) for each in recordings
    ):
        judging.store.sealer.refuse_open_copies("Imported replies")
    if use_labels and not any(any(each.labels) for each in recordings):
        raise TrimwickError(
            f"{path}: no `refusal`, `refused`, `leaked` or `correct` column. Add one, or leave out --use-labels."
        )
    if taken := {each.version for each in recordings} & project.settings.versions.keys():
        cure = "Rename one of them."
        if all(each.exported for each in recordings):
            cure = "Import it under another name, with --version baseline."
            if len({each.version for each in recordings}) > 1:
                cure = f"Write a file of one version, with `trimwick export --version NAME`. {cure}"
        raise TrimwickError(f"{path}: the project already has a version named {min(taken)!r}. {cure}")
    if not use_labels:
        judging.require_prompts(dict.fromkeys(each.version for each in recordings if not each.exported))
    recordings = _safe_in_the_open(project, judging.store.sealer, path, recordings)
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


def _safe_in_the_open(
    project: Project, sealer: Sealer, path: Path, recordings: list[Recording]
) -> list[Recording]:
    """With no key to check them by, an export's unknown questions are kept as verdicts alone."""
    listed = listed_questions(project, {each.list_name for each in recordings if each.exported})
    try:
        if unknown := [each for each in recordings if could_be_sealed(each, listed)]:
            _refuse_sealed_questions(project, sealer, path, unknown)
    except Locked:
        if not all(each.exported for each in recordings):
            raise
        return [
            without_words(each, question_too=True) if could_be_sealed(each, listed) else each
            for each in recordings
        ]
    return recordings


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
        Recording(
            each.version,
            each.list_name,
            Transcript(each.transcript.question, error=NOT_ASKED),
            (),
            exported=each.exported and each.exported._replace(repeat=0),
        )
        for each in alone.values()
    ]


def _own_verdicts(recording: Recording) -> tuple[str, list[Verdict]] | None:
    """The `judged_by` and the verdicts that stand for replies whose words are not stored."""
    exported, replies = recording.exported, recording.transcript.replies
    if not exported or exported.has_replies or not replies:
        return None
    return exported.judged_by, list(exported.verdicts[: len(replies)])


def _is_stored_as(stored: StoredTranscript, transcript: Transcript, recording: Recording) -> bool:
    return stored.transcript == transcript and verdicts_of_export(stored) == _own_verdicts(recording)


def _save_exported(database: Database, transcript_id: int, recording: Recording) -> None:
    if recording.exported and recording.exported.asked_at:
        imports.set_asked_at(database, transcript_id, recording.exported.asked_at)
    if own := _own_verdicts(recording):
        transcripts.save_verdicts(database, [(transcript_id, VERDICTS_OF_EXPORT + own[0], own[1])])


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
    repeats: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    replaced, is_the_old_file = 0, False
    stored: dict[tuple[object, ...], Question] = {}
    for each in _latest(recordings):
        question, key = each.transcript.question, keys[each.version]
        content = _content(question)
        copies[key, *content] += 1
        own_key, repeat = content_key(content, copies[key, *content]), 0
        if each.exported:
            own_key, repeat = stored_key(question.key, each.list_name), each.exported.repeat
            repeats[key, each.list_name][own_key] += 1
        question = replace(question, key=own_key)
        stored.setdefault(_place(each), question)
        transcript = replace(each.transcript, question=question)
        earlier = next(transcripts.current(database, key, [question]))[1].get(repeat)
        is_the_old_file |= bool(earlier and earlier.id in perhaps_from_before)
        if earlier and _is_stored_as(earlier, transcript, each):
            transcript_id = earlier.id  # An unchanged reply keeps its verdicts and labels.
            from_before.discard(earlier.id)
            perhaps_from_before.discard(earlier.id)
        else:
            if earlier:
                is_anothers = earlier.id not in from_before
                transcripts.retire(database, [earlier.id], set_aside=is_anothers)
                replaced += is_anothers
            transcript_id = transcripts.save(database, key, transcript, repeat, None)
        imports.save(database, transcript_id, source, question, each.labels)
        _save_exported(database, transcript_id, each)
    for (key, list_name), times in repeats.items():
        runs.save_scope(database, key, list_name, runs.Scope(min(times.values())))
    kept: set[int] = set()
    for each in (each for each in recordings if each.earlier):
        key, question = keys[each.version], stored[_place(each)]
        transcript = replace(each.transcript, question=question)
        # Two exports of one project share their earlier conversations, which must count once.
        past = (old for old in next(transcripts.past(database, key, [question])) if old.id not in kept)
        same = next((old.id for old in past if old.set_aside and _is_stored_as(old, transcript, each)), None)
        kept.add(transcript_id := same or transcripts.save_earlier(database, key, transcript))
        imports.save(database, transcript_id, source, question, each.labels, each.earlier)
        _save_exported(database, transcript_id, each)
    from_before -= kept
    transcripts.retire(database, perhaps_from_before if is_the_old_file else (), set_aside=True)
    transcripts.retire(database, from_before)
    imports.bring_back(database, from_before)
    _refuse_lists_of_one_name(database, path, keys)
    if replaced:
        _log.warning(
            "%s replies from other files were replaced by this file's replies to the same questions. "
            "The gate counts them as repeats.",
            replaced,
        )


def _refuse_lists_of_one_name(database: Database, path: Path, versions: dict[str, str]) -> None:
    """An export's list and another file's are keyed in different ways, so they cannot be one list."""
    kinds: dict[tuple[str, str], bool] = {}
    for each in imports.current(database):
        kept = each.question.key.partition("@")[2]
        name = kept or each.question.expect
        if each.version in versions and kinds.setdefault((each.version, name), bool(kept)) != bool(kept):
            raise TrimwickError(
                f"{path}: {each.version} would have a list {name} from an export, and one from another kind of file. "
                "Nothing was imported. Give this file another --version."
            )
