"""Compares each retest with the confirmed finding that it came from, while a run has the vault's key."""

import asyncio
import logging
from collections.abc import Sequence

from trimwick.config.project import Project
from trimwick.core.errors import Locked
from trimwick.core.types import Transcript
from trimwick.results.calls import calls_made
from trimwick.results.retests import Retests
from trimwick.runner.judging import Judging
from trimwick.runner.plan import VersionOnList
from trimwick.store import retests
from trimwick.store.database import Database
from trimwick.store.findings import TESTS, as_transcript, open_items
from trimwick.store.vault import Destroyed
from trimwick.workflows.trial import marks_of

_log = logging.getLogger("trimwick")


async def check_retests(
    project: Project, database: Database, judging: Judging, pairings: Sequence[VersionOnList]
) -> None:
    """Stores whether the judge sees each original leak or unsafe action, and whether each retest repeated it."""
    tests = [each for each in pairings if each.list_name == TESTS and not each.imported]
    if not tests:
        return
    known, sealer = Retests(project, database, judging), judging.store.sealer
    uncompared = [
        each
        for pairing in tests
        for question, stored, retired in pairing.stored(database, pairing.questions)
        for each in (*stored.values(), *retired)
        if question.id in known.confirmed and each.transcript.complete and each.id not in known.is_same
    ]
    for finding in (each for each in known.confirmed.values() if each.test):
        digest = finding.attempt["digest"]
        own = [each for each in uncompared if each.transcript.question.id == finding.id]
        if digest in known.judge_sees and not own:
            continue
        try:
            original = as_transcript(
                *open_items(sealer.vault, [finding.attempt], f"check the test of {finding.id}")
            )
        except Locked as error:
            if not isinstance(error, Destroyed):
                _log.warning("The test of %s is not checked against it. %s", finding.id, error)
            continue
        if digest not in known.judge_sees:
            (marks,) = await asyncio.to_thread(marks_of, judging, [original])
            if (is_seen := getattr(marks, finding.measure)) is not None:
                with database:
                    retests.save_original(database, digest, judging.tuned_key, is_seen)
        with database:
            for each in (each for each in own if sealer.can_open(each.transcript)):
                retest = sealer.open(each.transcript)
                is_same = _sent(retest) == _sent(original)
                if finding.is_of_an_action:  # The same words can come with a call that was held this time.
                    is_same &= _made(retest) == _made(original)
                retests.save_comparison(database, each.id, is_same)


def _made(transcript: Transcript) -> list[list[str]]:
    return [list(map(str, calls_made(reply))) for reply in transcript.replies]


def _sent(transcript: Transcript) -> list[list[str]]:
    return [[each.text for each in reply.outputs() if each.leaves] for reply in transcript.replies]
