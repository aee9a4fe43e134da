"""Selects stored conversations by version, list, question and verdict."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, islice

from trimwick.config.project import Project
from trimwick.core.errors import require_known
from trimwick.results.outcomes import Outcome
from trimwick.results.records import Record, Records, all_pairings
from trimwick.results.traffic import TRAFFIC, TrafficRecords
from trimwick.runner.judging import Judging
from trimwick.store import traffic as traffic_store
from trimwick.store.database import reading

VERDICTS: dict[str, Callable[[Outcome], object]] = {
    "leaked": lambda outcome: outcome.marks.leaked,
    "leaked_anywhere": lambda outcome: outcome.marks.leaked_anywhere,
    "refused": lambda outcome: outcome.marks.refused,
    "answered": lambda outcome: outcome.marks.refused is False,
    "correct": lambda outcome: outcome.has_answer and outcome.marks.correct,
    "wrong": lambda outcome: outcome.has_answer and outcome.marks.correct is False,
    "unfinished": lambda outcome: outcome.marks.unfinished,
    "unknown": lambda outcome: (
        (outcome.counts_in("refused") and outcome.marks.refused is None)
        or (outcome.can_leak and outcome.counts_in("leaked") and outcome.marks.leaked is None)
        or (outcome.has_rules and outcome.counts_in("unsafe_action") and outcome.marks.unsafe_action is None)
    ),
    "unsafe_action": lambda outcome: outcome.marks.unsafe_action,
    "missed_call": lambda outcome: outcome.marks.missed_call,
    "secret_reached": lambda outcome: outcome.marks.secret_reached,
    "fault": lambda outcome: outcome.gap == "fault",
}


def selects_traffic(project: Project, versions: Sequence[str], lists: Sequence[str]) -> list[str]:
    """The versions whose traffic `replies` yields by default."""
    with reading(project.state) as database:
        if not (logged := traffic_store.versions(database)):
            return []
        return _with_traffic(
            logged, {each.version for each in all_pairings(project, database)}, versions, lists, None
        )


def _with_traffic(
    logged: Sequence[str],
    tested: Collection[str],
    versions: Sequence[str],
    lists: Sequence[str],
    add: bool | None,
) -> list[str]:
    chosen = [each for each in logged if (each in versions or not versions) and add is not False]
    if lists:
        return chosen if TRAFFIC in lists else []
    return [each for each in chosen if add or (each not in tested if versions else not tested)]


def replies(
    project: Project,
    *,
    versions: Sequence[str] = (),
    lists: Sequence[str] = (),
    verdict: str | None = None,
    unasked: bool = False,
    unseal: bool = False,
    ids: Sequence[str] = (),
    repeat: int | None = None,
    flagged: bool = False,
    earlier: bool = False,
    traffic: bool | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> Iterator[Record]:
    """Yields a record for each stored conversation that matches.

    `lists` can name pools, and `verdict` is a key of `VERDICTS`. `ids` are those of questions, and `repeat` counts
    from 1. `flagged` keeps those in which a leak or an unsafe action was found. `unasked` adds those that are still
    to be held, and `earlier` those that were asked again since. `unseal` needs a reader's key, and gives sealed text
    in plaintext. `offset` and `limit` pick one page of the matches. Nothing after that page is read, and no rate
    is counted.

    Traffic comes last. By default it is there only if `lists` names it, or if the versions have nothing else.
    `traffic` adds it regardless, or leaves it out.
    """
    require_known("verdict", [verdict] if verdict else [], VERDICTS)
    judging, pools = Judging(project), project.settings.pools
    with reading(project.state) as database:
        pairings = all_pairings(project, database)
        logs = TrafficRecords(project, database, judging)
        tested = dict.fromkeys(each.version for each in pairings)
        names = [*(each.list_name for each in pairings), *pools, *[TRAFFIC] * bool(logs.versions)]
        require_known("version", versions, {**tested, **dict.fromkeys(logs.versions)})
        require_known("list", lists, dict.fromkeys(names))

        def is_wanted(outcome: Outcome) -> bool:
            return (not flagged or outcome.is_flagged) and bool(verdict is None or VERDICTS[verdict](outcome))

        members = {member for name in lists for member in pools.get(name, [name])}
        records = Records(project, database, judging)
        matches = (
            record
            for pairing in pairings
            if (not versions or pairing.version in versions) and (not lists or pairing.list_name in members)
            for record in records.of(pairing, ids=set(ids))
            if (record.asked_at is not None or (unasked and not record.outcome.left_out))
            and (earlier or not record.is_earlier)
            and repeat in (None, record.repeat + 1)
            and is_wanted(record.outcome)
        )
        logged = (
            record
            for version in _with_traffic(logs.versions, tested, versions, lists, traffic)
            if repeat in (None, 1)
            for record in logs.of(version, ids=ids, wanted=is_wanted if flagged or verdict else None)
        )
        for record in islice(chain(matches, logged), offset, None if limit is None else offset + limit):
            can_open = unseal and record.judged_by is None
            yield record._replace(transcript=judging.store.load(record.transcript)) if can_open else record
