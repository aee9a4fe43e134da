"""`trimwick import --traffic`: stores and judges logs of production, in flat memory.

The file is read twice. The first reading checks all of it and finds what is stored already, so a bad file changes
nothing. The second judges, seals and commits a batch at a time, so a killed import goes on where it stopped.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from trimwick.config.project import Project
from trimwick.core.errors import Locked, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Question, Transcript, Verdict
from trimwick.core.wording import count
from trimwick.files.logs import is_log, read_logs
from trimwick.files.traffic_table import read_traffic_table
from trimwick.results.ledger import count_up
from trimwick.results.records import all_pairings
from trimwick.results.traffic import TRAFFIC
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.runner.traffic import prompt_digest
from trimwick.store import rewriting, traffic
from trimwick.store.database import Database, writing
from trimwick.store.traffic import Digests, TrafficFile
from trimwick.store.traffic_matching import Matcher, digests_of
from trimwick.text.similarity import holding
from trimwick.vault.lists import open_for_checking, read_questions
from trimwick.vault.traffic import seal_traffic
from trimwick.workflows.run import RunResult
from trimwick.workflows.traffic_judging import TrafficJudge
from trimwick.workflows.traffic_sealing import move_traffic

_log = logging.getLogger("trimwick")
_AT_ONCE, _AT_ONCE_IF_SLOW, _MOST_PARTS = 1000, 64, 20_000


@dataclass(frozen=True)
class TrafficImport(RunResult):
    """What an import of logs produced: the ledger, and what became of the file's conversations."""

    added: int = 0
    grown: int = 0
    """How many were stored already, and have been brought up to date."""
    known: int = 0
    """How many were stored already, and were left as they are."""
    sealed: int = 0
    """How many went to the vault."""
    split: int = 0
    """How many ids are on both an added conversation and one from another file, and so count more than once."""

    @property
    def summary(self) -> str:
        parts = (
            (self.grown, "had grown"),
            (self.known, "were stored already"),
            (self.sealed, "went to the vault"),
        )
        rest = "".join(f"; {number:,} {what}" for number, what in parts if number)
        split = (
            f" {count(self.split, 'id is', 'ids are')} split between this file and an earlier one, and each part "
            "counts as a conversation. To count them once, join the files and import that under a new version."
        )
        return f"Added {count(self.added, 'conversation')}{rest}.{split if self.split else ''}"

    def to_json(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("added", "grown", "known", "sealed", "split")}
        return super().to_json() | {"imported": counts}


def import_traffic(
    project: Project, file: str | Path, *, version: str, seal: bool = False, progress: Progress | None = None
) -> TrafficImport:
    """Adds a chat log, or a table of replies, to the list `traffic` of a version, and returns the ledger.

    No conversation is added twice. `seal` puts their text, users and ids in the vault, with all the traffic that
    the version has or gets later.
    """
    path, judging = Path(file), Judging(project)
    if not version.strip():
        raise TrimwickError("Traffic needs a version, which names what served these conversations.")
    if version in project.settings.versions and TRAFFIC in (*project.settings.lists, *project.settings.pools):
        raise TrimwickError(f"{version} has a list named {TRAFFIC!r} already. Give another --version.")
    if path.exists() and not path.is_file() and not path.is_dir():
        raise TrimwickError(f"{path}: it is read twice, so it cannot be a pipe. Save it as a file.")
    judging.require_prompts([version])
    for name in project.settings.lists:  # A fault in the project stops the import before it begins.
        read_questions(project, name)
    with writing(project.state) as database:
        importer = _Importer(project, database, judging, progress or Progress())
        importer.store(path, version, seal=seal)
        ledger = count_up(project, database, judging, all_pairings(project, database))
    problems = [*filter(None, [importer.judge.locked]), *judging.problems]
    return TrafficImport(ledger, 0, problems, judging.later_judges, **importer.counts)


def _conversations(path: Path) -> Iterator[tuple[Transcript, float | None]]:
    if not is_log(path):
        yield from read_traffic_table(path)
        return
    for each in read_logs(path):
        # A record that could not be read counts as unknown.
        question = Question(each.id, each.turns or ("",), "answer", user=each.user, context=each.context)
        yield Transcript(question, each.replies, each.error), each.at


class _Pending(NamedTuple):
    """A conversation that is to be judged and stored."""

    row: int
    place: int
    transcript: Transcript
    digests: Digests
    stays_sealed: bool


class _Importer:
    """One import, while it holds the database's write lock."""

    def __init__(self, project: Project, database: Database, judging: Judging, progress: Progress) -> None:
        self._project, self._database, self._judging, self._progress = project, database, judging, progress
        self._sealer = judging.store.sealer
        self._sealed_questions: list[Question] = []
        self.judge = TrafficJudge(project, database, judging)
        self._can_judge = self.judge.can_judge()
        self.counts: Counter[str] = Counter()

    def store(self, path: Path, version: str, *, seal: bool) -> None:
        database, earlier = self._database, traffic.files(self._database, version)
        seal = seal or self._sealer.hides_replies or any(each.is_sealed for each in earlier)
        seals_all = seal or not self._open_sealed_lists(path)
        if seals_all or self._sealed_questions:
            self._require_vault()
            self._sealer.be_discreet()
        if seal and earlier and not any(each.is_sealed for each in earlier):
            self.counts["sealed"] += move_traffic(self._project, self._project, database, versions=[version])
            rewriting.scrub(database)
            database.execute("PRAGMA temp_store = FILE")
        salt = earlier[0].salt if earlier else token_hex(16)
        matcher, name = Matcher(database, earlier), content_key(salt, str(path.resolve()))
        matcher.read(digests_of(salt, *each) for each in _conversations(path))
        if not matcher.size:
            raise TrimwickError(
                f"{path}: no conversations. A table needs `question` and `reply` columns, and a row."
            )
        matcher.match(name)
        self.counts["split"] = matcher.split()
        is_live = version in self._project.settings.versions
        identity = Assistant.of(self._project, version).key(database) if is_live else ""
        prompt = prompt_digest(self._project, version, salt)
        new = TrafficFile(
            0,
            version,
            salt,
            name,
            matcher.size,
            matcher.digest,
            matcher.is_varied,
            identity,
            prompt,
            seal,
            False,
        )
        file = next((each for each in earlier if each.digest == matcher.digest), new)._replace(is_sealed=seal)
        with database:
            file = traffic.save_file(database, file)
        self._progress.start_judging(matcher.size)
        for batch in self._batches(path, file, matcher):
            self._save(file, batch, seals_all=seals_all)
        with database:
            for each in (
                file,
                *(each for each in earlier if matcher.has_all_of(each) and each.id != file.id),
            ):
                traffic.save_file(database, each._replace(is_done=True))
        if self._can_judge and not self._judging.problems:
            for rows in self.judge.unjudged(self._progress):
                self.judge.save_batch(self.judge.judge(rows))

    def _open_sealed_lists(self, path: Path) -> bool:
        """Reads the questions that must not be stored in the open. Without a key, any conversation could hold one."""
        try:
            for name in (name for name, entry in self._project.settings.lists.items() if entry.is_sealed):
                self._sealed_questions += open_for_checking(self._project, self._sealer, name, path)
        except Locked:
            _log.warning(
                "%s goes to the vault: without a reader's key, it cannot be checked for a sealed list's questions.",
                path,
            )
            return False
        return True

    def _require_vault(self) -> None:
        if not (self._project.file or self._sealer.vault.readers):
            raise TrimwickError(
                "Sealing needs a vault, and there is no project file to name its readers in. Nothing was imported. "
                "Make an empty trimwick.yaml, run `trimwick vault keygen -o FILE` with a FILE outside the project, "
                "and give the public key that it prints to `trimwick vault add-reader`."
            )
        self._sealer.vault.require_readers()

    def _batches(self, path: Path, file: TrafficFile, matcher: Matcher) -> Iterator[list[_Pending]]:
        """Yields what is new or has grown, and what is sealed and needs a verdict, which the file gives with no key."""
        database, judge = self._database, self._judging.judge
        size = _AT_ONCE if judge.instant else max(judge.batch, _AT_ONCE_IF_SLOW)
        last_row, parts, place = traffic.last_row(database), 0, 0
        batch: list[_Pending] = []
        counted_by = self.judge.records.counted_by
        if not any(
            each.is_new or (each.is_sealed and each.needs_verdicts) for each in matcher.matches(counted_by)
        ):
            self.counts["known"] = file.size
            self._progress.judged(file.size)
            return
        matches = matcher.matches(counted_by)
        # Conversations that were added to the file since its first reading wait for the next import.
        for match, (transcript, at) in zip(matches, _conversations(path), strict=False):
            place += 1
            self.counts["known" if not match.is_new else "grown" if match.row else "added"] += 1
            if not (match.is_new or (match.is_sealed and match.needs_verdicts and self._can_judge)):
                self._progress.judged(1)
                continue
            digests = digests_of(file.salt, transcript, at)
            if digests.whole != match.whole:
                raise _changed(path)
            row = match.row or (last_row := last_row + 1)
            question = replace(
                transcript.question,
                id=transcript.question.id or f"t{row}",
                key=traffic.question_key(file.version, row),
            )
            transcript = Transcript(question, transcript.replies, transcript.error)
            batch.append(_Pending(row, place, transcript, digests, match.is_sealed))
            if len(batch) >= size or (parts := parts + len(digests.parts) // 8) >= _MOST_PARTS:
                yield batch
                batch, parts = [], 0
        if place < file.size:
            raise _changed(path)
        if batch:
            yield batch

    def _save(self, file: TrafficFile, batch: list[_Pending], *, seals_all: bool) -> None:
        marks: list[list[Verdict] | None] = [None] * len(batch)
        if self._can_judge:
            marks = list(self.judge.verdicts([(file, each.transcript) for each in batch]))
        held: set[str] = set()
        if self._sealed_questions and not seals_all:
            held = holding(
                self._sealed_questions, {str(each.row): each.transcript.question.turns for each in batch}
            )
        private = {
            each.row: each.transcript
            for each in batch
            if seals_all or each.stays_sealed or str(each.row) in held
        }
        sealed = seal_traffic(
            self._sealer.vault, private, file.salt
        )  # On disk before the rows that point at it.
        with self._database:
            for each, verdicts in zip(batch, marks, strict=True):
                stored = sealed.get(each.row, each.transcript)
                traffic.save_digests(self._database, each.row, file.id, each.place, each.digests)
                traffic.save_text(self._database, each.row, stored)
                self.judge.save(each.row, stored, verdicts)
        self.counts["sealed"] += len(sealed)
        self._progress.judged(len(batch))


def _changed(path: Path) -> TrimwickError:
    return TrimwickError(
        f"{path}: it changed while it was being read. What was stored is kept. Import it again."
    )
