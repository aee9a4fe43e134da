"""Makes recorded replies into versions in the ledger."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.nouns import Expect
from trimwick.core.project import Project
from trimwick.files.recorded import Recording, read_recordings
from trimwick.measure.history import record_history
from trimwick.measure.judging import Judging
from trimwick.measure.ledger import count_up
from trimwick.measure.progress import Progress
from trimwick.measure.records import all_pairings
from trimwick.measure.run import RunResult
from trimwick.store import imports, runs, transcripts
from trimwick.store.database import Database, writing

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
    """`version` and `expect` are for rows that have none. What is replaced stays on record.

    Importing a file again replaces what it gave before. Another file adds to a version, and replaces
    the replies to any questions that it shares.
    """
    path = Path(file)
    judging = Judging(project)
    judging.seals.refuse_open_copies("Imported replies")
    recordings = read_recordings(path, version, expect, with_labels=use_labels)
    if use_labels and not any(any(each.labels) for each in recordings):
        raise TrimwickError(
            f"{path}: no `refusal`, `refused`, `leaked` or `correct` column. Add one, or leave out --use-labels."
        )
    if taken := {each.version for each in recordings} & project.settings.versions.keys():
        raise TrimwickError(
            f"{path}: the project already has a version named {min(taken)!r}. Rename one of them."
        )
    with writing(project.state) as database:
        with database:
            _store(database, content_key(str(path.resolve())), recordings)
            pairings = all_pairings(project, database)  # A fault in the project undoes the import.
        imported = [each for each in pairings if each.imported]
        if unlabelled := [
            q for each in imported for q in each.questions if not judging.is_covered_by_labels(each, q)
        ]:
            judging.prepare(unlabelled)
        for batch in judging.unjudged(database, imported, progress or Progress()):
            judging.save(database, batch, judging.mark([transcript for _, transcript in batch]))
        ledger = count_up(project, database, judging, pairings)
        record_history(database, ledger, judging)
        return RunResult(ledger, 0, judging.problems)


def _store(database: Database, source: str, recordings: list[Recording]) -> None:
    keys = {each.version: content_key("imported", each.version) for each in recordings}
    for name, key in keys.items():
        runs.save_version(database, key, key, name, {})
    from_before = {id_ for key in keys.values() for id_ in imports.transcripts_from(database, source, key)}
    copies: Counter[tuple[object, ...]] = Counter()
    replaced = 0
    for each in recordings:
        question, key = each.transcript.question, keys[each.version]
        # Unlike an asked question, a recorded one has its own reply on each list and for each fact.
        content = (question.expect, question.turns, question.claims)
        copies[key, *content] += 1
        question = replace(question, key=content_key(content, copies[key, *content]))
        transcript = replace(each.transcript, question=question)
        earlier = next(transcripts.current(database, key, [question]))[1].get(0)
        if earlier and earlier.transcript == transcript:
            transcript_id = earlier.id  # An unchanged reply keeps its verdicts and labels.
            from_before.discard(earlier.id)
        else:
            if earlier:
                transcripts.retire(database, [earlier.id])
                replaced += earlier.id not in from_before
            transcript_id = transcripts.save(database, key, transcript, 0, None)
        imports.save(database, transcript_id, source, question, each.labels)
    transcripts.retire(database, from_before)
    if replaced:
        _log.warning(
            "%s replies from other files were replaced by this file's replies to the same questions.",
            replaced,
        )
