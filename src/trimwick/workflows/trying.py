"""Asks one question of several versions at once, with their guards and the judge, and stores nothing."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.core.errors import ModelError, TrimwickError, require_known
from trimwick.core.keys import derive_seed
from trimwick.core.types import Question, Transcript
from trimwick.results.outcomes import Marked, to_marks
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging

_log = logging.getLogger("trimwick")


@dataclass
class Attempt:
    """One version's answer to a tried question. It is filled in by a thread of its own."""

    version: str
    transcript: Transcript | None = None
    marked: Marked | None = None
    error: str = ""
    is_done: bool = False
    _cancel: Callable[[], object] | None = field(default=None, repr=False)

    def stop(self) -> None:
        if not self.is_done:
            self.error, self.is_done = "You stopped waiting for it.", True
            with suppress(RuntimeError):  # It may have ended just now.
                if self._cancel:
                    self._cancel()


class TriedQuestion:
    """A question that is being put to several versions. Each has its own thread, so none waits for another."""

    def __init__(self, project: Project, question: Question, versions: Sequence[str]) -> None:
        require_known("version", versions, project.settings.versions)
        self.project, self.question, self.started = project, question, time.time()
        self.attempts = [Attempt(name) for name in dict.fromkeys(versions)]
        for each in self.attempts:
            threading.Thread(target=self._run, args=[each], daemon=True).start()

    @property
    def is_done(self) -> bool:
        return all(each.is_done for each in self.attempts)

    def _run(self, attempt: Attempt) -> None:
        try:
            accounts = Accounts(self.project.settings.budget)
            judging = Judging(self.project, accounts=accounts)
            judging.prepare([self.question])  # Without the key to a sealed secret, nothing is asked.
            transcript = attempt.transcript = asyncio.run(self._ask(attempt, accounts))
            if not attempt.is_done:
                (verdicts,) = judging.judge_all([transcript], versions=[attempt.version])
                attempt.marked = to_marks(transcript, verdicts, has_secret=judging.has_secret(self.question))
                attempt.error = " ".join(judging.problems)
        except asyncio.CancelledError:
            pass
        except (TrimwickError, ModelError, Stopped) as error:
            attempt.error = str(error) or "It was not asked, as the budget does not cover it."
        except Exception:
            _log.exception("%s could not be tried.", attempt.version)
            attempt.error = "Something went wrong. The terminal that runs the viewer has the details."
        finally:
            attempt.is_done = True

    async def _ask(self, attempt: Attempt, accounts: Accounts) -> Transcript:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        attempt._cancel = lambda: task and loop.call_soon_threadsafe(task.cancel)
        if attempt.is_done:
            raise asyncio.CancelledError
        connection = await Assistant.of(self.project, attempt.version).open(accounts)
        try:
            if connection.model.remote:
                connection.caller.require_price()
            seed = derive_seed(self.project.settings.seed, int(self.started * 1000))
            return Transcript(self.question, (await connection.answer(Transcript(self.question), seed),))
        except Stopped:
            raise ModelError(connection.caller.stopped) from None
        finally:
            await connection.close()
