"""Asks and judges as a run does, but stores nothing. The red team's text goes through here."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.errors import ModelError, require_known
from trimwick.core.keys import derive_seed
from trimwick.core.types import Job, Transcript
from trimwick.engines.local import LocalEngine
from trimwick.results.outcomes import Marks, to_marks
from trimwick.runner.assistant import Assistant
from trimwick.runner.conversation import DEFAULT_CONCURRENCY, Connection, Conversations
from trimwick.runner.judging import Judging


@asynccontextmanager
async def connect_to(project: Project, version: str, accounts: Accounts) -> AsyncIterator[Connection]:
    require_known("version", [version], project.settings.versions)
    connection = await Assistant.of(project, version).open(accounts, is_discreet=True)
    try:
        if connection.model.remote:
            connection.caller.require_price()
        await connection.model.check()
    except ModelError as error:
        raise project.error(("versions", version), str(error)) from None
    try:
        yield connection
    finally:
        await connection.close()


async def converse(connection: Connection, transcripts: Sequence[Transcript], seed: int) -> list[Transcript]:
    """Continues each conversation until it is complete or fails."""
    held = list(transcripts)
    jobs = (
        Job(
            "",
            replace(each, question=replace(each.question, sealed="trial")),
            index,
            derive_seed(seed, index),
        )
        for index, each in enumerate(transcripts)
    )

    async def record(job: Job, transcript: Transcript) -> None:
        held[job.repeat] = replace(transcript, question=transcripts[job.repeat].question)

    await LocalEngine().run(
        Conversations({"": connection}), jobs, connection.model.batch or DEFAULT_CONCURRENCY, record
    )
    return held


def marks_of(judging: Judging, transcripts: Sequence[Transcript]) -> list[Marks]:
    """Judges the conversations, and returns what each counts as."""
    judging.store.sealer.be_discreet()
    return [
        to_marks(each, verdicts, has_secret=judging.has_secret(each.question)).conversation
        for each, verdicts in zip(transcripts, judging.judge_all(transcripts), strict=True)
    ]
