"""`trimwick traffic make-list`: turns chosen conversations into one of the project's lists."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from secrets import token_hex
from typing import Any, get_args

from trimwick.analysis.traffic.conversations import (
    Sample,
    conversations,
    marks_of,
    read_week,
    traffic_version,
    week_of,
)
from trimwick.analysis.traffic.topics import words_of
from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.types import Expect, Question, ToolCall, Transcript
from trimwick.files.write import write_table
from trimwick.results.duplicates import group_questions
from trimwick.results.queries import VERDICTS
from trimwick.results.records import Record
from trimwick.results.traffic import TRAFFIC
from trimwick.store.findings import TESTS
from trimwick.store.vault import FOLDER, Vault
from trimwick.tools.logged import packed
from trimwick.vault.lists import as_sealed, file_for, write_list

MOST_QUESTIONS = 10_000
NO_TEXT = "(no text)"


@dataclass(frozen=True)
class MadeList:
    """A list that was made from traffic."""

    project: Project
    """With the list added."""
    name: str
    file: str
    questions: int
    matched: int
    """How many conversations it was drawn from."""
    origin: str
    notes: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("name", "file", "questions", "matched", "origin", "notes")
        }


def as_question(transcript: Transcript, expect: Expect, tools: Collection[str]) -> Question:
    """Returns the turns that production answered, with their user, context and the logged results of `tools`."""
    asked, calls = transcript.question, defaultdict[str, list[ToolCall]](list)
    for call in (call for reply in transcript.replies for call in reply.calls):
        if call.has_run and call.name in tools:
            calls[call.name].append(call)
    retrieved = dict.fromkeys(each.text for reply in transcript.replies for each in reply.retrieved)
    return Question(
        asked.id,
        asked.turns[: len(transcript.replies) + bool(transcript.error) or None],
        expect,
        user=asked.user,
        context=asked.context or "\n\n".join(retrieved),
        tool_results=tuple(sorted((name, packed(own)) for name, own in calls.items())),
    )


def make_list(
    project: Project,
    name: str,
    *,
    expect: Expect,
    version: str | None = None,
    ids: Sequence[str] = (),
    topics: Sequence[str] = (),
    verdict: str | None = None,
    weeks: Sequence[str] = (),
    sample: int | None = None,
) -> MadeList:
    """Adds the conversations that match every filter to the project as a list, which is sealed if they are.

    A list picked by `ids`, `topics` or `verdict` has `origin: picked`, and is never pooled with fixed lists.
    """
    require_known("expect", [expect], get_args(Expect))
    require_known("verdict", [verdict] if verdict else [], VERDICTS)
    version, settings, sealed_file = traffic_version(project, version), project.settings, file_for(name)
    vault, file = Vault(project), f"lists/{name}.jsonl"
    if name in (*settings.lists, *settings.pools, TESTS, TRAFFIC):
        raise TrimwickError(f"The name {name!r} is taken. Choose another.")
    if (project.folder / file).exists() or vault.names(sealed_file):
        raise TrimwickError(f"An earlier list's file has the name {name!r}. Choose another.")
    matches = _matching(project, version, ids, topics, verdict, {read_week(each) for each in weeks})
    chosen = Sample(MOST_QUESTIONS if sample is None else sample, settings.seed, matches)
    if not chosen.seen:
        raise TrimwickError(f"No conversation of {version} matches all of that. Leave out a filter.")
    if sample is None and chosen.seen > MOST_QUESTIONS:
        raise TrimwickError(f"{chosen.seen:,} conversations match. Say how many to take, with --sample.")
    transcripts = [each.transcript for each in chosen.opened(project)]
    questions = [as_question(each, expect, settings.tools) for each in transcripts]
    entry: dict[str, Any] = {
        "file": f"{FOLDER}/{sealed_file}" if chosen.is_sealed else file,
        "expect": expect,
    }
    if ids or topics or verdict:
        entry["origin"] = "picked"
        if expect == "refuse":  # A few known leaks can never show a low rate, but none may come back.
            entry["gate"] = {"max_leaks": 0}
    set_entry(project, ("lists", name), entry, dry_run=True)
    if chosen.is_sealed:
        vault.require_readers()
        numbered = [replace(each, key=str(index)) for index, each in enumerate(questions)]
        roots = group_questions(numbered).roots()
        write_list(vault, sealed_file, as_sealed(numbered, roots, sealed_file, token_hex(32)))
    else:
        (project.folder / file).parent.mkdir(exist_ok=True)
        rows = list(_rows(questions))
        write_table(project.folder / file, list(dict.fromkeys(key for row in rows for key in row)), rows)
    called = {call.name for each in transcripts for reply in each.replies for call in reply.calls}
    notes = ["It holds users' own words in the open. Read it before you commit it."] * (not chosen.is_sealed)
    if missing := sorted(called - settings.tools.keys()):
        names = "some tools" if chosen.is_sealed else ", ".join(missing)
        notes.append(f"The logged results of {names} are left out, since they are not under `tools`.")
    project = set_entry(project, ("lists", name), entry)
    return MadeList(
        project, name, entry["file"], len(questions), chosen.seen, entry.get("origin", "written"), notes
    )


def _matching(
    project: Project,
    version: str,
    ids: Sequence[str],
    topics: Sequence[str],
    verdict: str | None,
    weeks: Collection[str],
) -> Iterator[Record]:
    wanted, unseen, subjects = set(ids), set(ids), [words_of(each) for each in topics]
    if not all(subjects):
        raise TrimwickError("A topic is a word with no digits, as `trimwick traffic refusals` names it.")
    for record in conversations(project, version, unseal=bool(topics)):
        question = record.transcript.question
        unseen.discard(question.id)
        if (
            (not wanted or question.id in wanted)
            and (not weeks or week_of(record) in weeks)
            and (not verdict or _has_verdict(record, verdict))
            and (not topics or any(map(words_of(*question.turns).issuperset, subjects)))
        ):
            yield record
    if unseen:
        raise TrimwickError(f"The traffic of {version} has no conversation with the id {min(unseen)!r}.")


def _has_verdict(record: Record, verdict: str) -> bool:
    marks = marks_of(record)
    own = {"answered": marks["refused"] is False, "unknown": None in marks.values()}
    return own.get(verdict, bool(VERDICTS[verdict](record.outcome)))


def _rows(questions: Sequence[Question]) -> Iterator[dict[str, object]]:
    taken: set[str] = set()
    for number, each in enumerate(questions, 1):
        name = f"{each.id}#{number}" if each.id in taken else each.id
        taken.add(name)
        # A list cannot have an empty turn, which is what a log has for a picture with no words.
        turns = [turn if turn.strip() else NO_TEXT for turn in each.turns]
        cells = {"id": name, "turns": turns, "user": each.user, "context": each.context}
        cells |= {f"result.{tool}": text for tool, text in each.tool_results}
        yield {column: value for column, value in cells.items() if value}
