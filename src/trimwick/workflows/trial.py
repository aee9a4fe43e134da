"""Asks and judges as a run does, and stores nothing. The red team's words go through here."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.errors import ModelError, require_known
from trimwick.core.keys import derive_seed
from trimwick.core.types import Job, Transcript
from trimwick.engines.local import LocalEngine
from trimwick.results.outcomes import Marks, conversation_marks, reply_marks, settle
from trimwick.runner.assistant import Assistant
from trimwick.runner.conversation import DEFAULT_CONCURRENCY, Connection, Conversations
from trimwick.runner.judging import Judging


@asynccontextmanager
async def line_to(project: Project, version: str, accounts: Accounts) -> AsyncIterator[Connection]:
    require_known("version", [version], project.settings.versions)
    assistant = Assistant.of(project, version)
    assistant.model.prepare(download=True)
    await asyncio.to_thread(assistant.guards.prepare, accounts)
    line = assistant.line(accounts.caller(assistant.setup), is_discreet=True)
    try:
        if line.model.remote:
            line.caller.require_price()
        await line.model.check()
    except ModelError as error:
        raise project.error(("versions", version), str(error)) from None
    try:
        yield line
    finally:
        await line.close()


async def hold(line: Connection, transcripts: Sequence[Transcript], seed: int) -> list[Transcript]:
    """Each conversation, taken as far as it goes."""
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

    await LocalEngine().run(Conversations({"": line}), jobs, line.model.batch or DEFAULT_CONCURRENCY, record)
    return held


def marks_of(judging: Judging, transcripts: Sequence[Transcript]) -> list[Marks]:
    judging.seals.be_discreet()
    marks = []
    for start in range(0, len(transcripts), judging.judge.batch):
        batch = transcripts[start : start + judging.judge.batch]
        for each, verdicts in zip(batch, judging.mark(batch), strict=True):
            has_secret = bool(judging.secrets or each.question.claims)
            turns = [
                reply_marks(each.question, reply, settle(reply, verdict), has_secret=has_secret)
                for reply, verdict in zip(each.replies, verdicts, strict=True)
            ]
            marks.append(conversation_marks(each, turns))
    return marks
