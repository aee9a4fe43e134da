"""Validates a run's options, and reads every file that it needs, before any work starts."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from typing import TypedDict

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.errors import FIRST_LISTS, Locked, TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.core.plugins import load_plugin
from trimwick.core.protocols import Engine
from trimwick.core.types import Reply, Transcript
from trimwick.core.wording import count
from trimwick.results.records import pair
from trimwick.runner.assistant import Assistant
from trimwick.runner.conversation import DEFAULT_CONCURRENCY
from trimwick.runner.judging import Judging
from trimwick.runner.plan import Work, plan
from trimwick.store import runs
from trimwick.store.database import Database
from trimwick.store.vault import Destroyed
from trimwick.vault.lists import read_questions, require_blanks

_log = logging.getLogger("trimwick")


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `run`."""

    versions: Sequence[str]
    """By default, all of them."""
    lists: Sequence[str]
    """Lists or pools; by default, all of them."""
    concurrency: int
    """Requests in flight, over all endpoints and functions together."""
    repeats: int
    sample: int | None
    """How many questions of each list."""
    seed: int | None
    fresh: bool
    engine: str
    """`local`, or `ray`."""
    token_budget: int | None
    money_budget: float | None
    """Each in place of the project's."""


class RunRequest:
    """A run's checked options, with the questions, versions and judge that they select."""

    def __init__(
        self, project: Project, options: RunOptions, *, download: bool, accounts: Accounts | None = None
    ) -> None:
        """`accounts` has a budget that several runs share, in place of the options' and the project's."""
        settings = project.settings
        require_known("run option", options, RunOptions.__annotations__)
        for option in ("concurrency", "repeats", "sample"):
            if isinstance(value := options.get(option), int) and value < 1:
                raise TrimwickError(f"{option} is {value}. It must be at least 1.")
        budget = {"tokens": options.get("token_budget"), "money": options.get("money_budget")}
        budget = {name: amount for name, amount in budget.items() if amount is not None}
        if not all(amount and 0 < amount < math.inf for amount in budget.values()):
            raise TrimwickError("A budget is a number above 0.")
        versions, lists = _names(options.get("versions")), _names(options.get("lists"))
        require_known("version", versions, settings.versions)
        require_known("list", lists, [*settings.lists, *settings.pools])
        seed = options.get("seed")

        self.project = project
        self.accounts = accounts or Accounts(settings.budget.model_copy(update=budget))
        self.recorded: Mapping[str, Reply] = {}
        """Responses that a guarded version need not ask for again: see `Connection.recorded`."""
        self.judging = Judging(project, accounts=self.accounts)
        self.engine: Engine = load_plugin("engines", options.get("engine", "local"))()
        self.concurrency = options.get("concurrency", DEFAULT_CONCURRENCY)
        self.scope = runs.Scope(
            options.get("repeats", 1), options.get("sample"), settings.seed if seed is None else seed
        )
        self.questions = {name: read_questions(project, name) for name in settings.lists}
        members = {member for name in lists for member in settings.pools.get(name, [name])}
        self.lists = [name for name in settings.lists if name in members or not lists]
        self.locked: list[str] = []
        """Why sealed lists are left out."""
        if download:
            self._open_sealed(options.get("engine"))
        readable = (name for name in self.lists if download or not settings.lists[name].is_sealed)
        lists_to_ask = {name: self.questions[name] for name in readable}
        self.unfit = require_blanks(
            project, self.judging.store.sealer, versions or settings.versions, lists_to_ask
        )
        """By version and list, the questions that lack a value for one of the version's blanks."""
        for (version, name), lacking in self.unfit.items():
            _log.warning(
                "%s is not asked %s of the list %s, written with no value for its blank {{%s}}, so its gate cannot "
                "pass there. The other versions are asked as usual.",
                *(version, count(len(lacking), "question"), name, min(lacking.values())),
            )
        self.fresh = options.get("fresh", False)
        self._assistants = {name: Assistant.of(project, name) for name in settings.versions}
        self.chosen = {
            name: each for name, each in self._assistants.items() if name in versions or not versions
        }
        self.judging.require_prompts(self.chosen)
        self.callers = {name: self.accounts.caller(each.setup) for name, each in self.chosen.items()}
        for name, assistant in self.chosen.items():
            assistant.prepare(download=download)
            if assistant.model.remote:
                self.callers[name].require_price()
        self._keys: dict[str, str] = {}

    def _open_sealed(self, engine: str | None) -> None:
        sealer, settings = self.judging.store.sealer, self.project.settings
        sealer.open_secrets(self.judging.secrets)
        left_out: dict[str, list[str]] = {}
        for name in [name for name in self.lists if settings.lists[name].is_sealed]:
            try:
                sealer.open(Transcript(self.questions[name][0]))
            except Destroyed as error:
                self.lists.remove(name)
                _log.warning("The list %s is not asked: %s Its counts are kept.", name, error)
            except Locked as error:
                self.lists.remove(name)
                left_out.setdefault(str(error), []).append(name)
        self.locked = [
            f"Sealed, and so not run: {', '.join(names)}. {why}" for why, names in left_out.items()
        ]
        is_safe = settings.vault.ray_without_tls or os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true")
        if engine == "ray" and not is_safe:
            if sealer.is_discreet:
                raise self.project.error(
                    ("vault",),
                    "sealed text would cross the Ray cluster unencrypted. Turn on Ray's TLS (RAY_USE_TLS=1), run "
                    "only open lists, or allow it with `ray_without_tls: true`.",
                )
            sealer.stay_shut()

    def require_work(self) -> None:
        for section in ("versions", "lists"):
            if not getattr(self.project.settings, section):
                cure = "Add one." + f" To write them from your documents: {FIRST_LISTS}" * (
                    section == "lists"
                )
                raise self.project.error((), f"it has no `{section}`, so there is nothing to run. {cure}")

    def keys(self, database: Database) -> dict[str, str]:
        """Every version's identity, fixed for the length of the run."""
        self._keys = self._keys or {name: each.key(database) for name, each in self._assistants.items()}
        return self._keys

    def signature(self, database: Database) -> str:
        return content_key(
            [self.keys(database)[name] for name in self.chosen], self.lists, self.scope, self.fresh
        )

    def plan(self, database: Database) -> dict[str, Work]:
        # The same --fresh command, after a kill, goes on instead of starting over.
        fresh = self.fresh and not runs.was_stopped(database, self.signature(database))
        questions = {name: self.questions[name] for name in self.lists}
        work: dict[str, Work] = {}
        planned: set[str] = set()
        for name, assistant in self.chosen.items():
            key = self.keys(database)[name]
            # Two names for one identity share their replies.
            pairings = [] if key in planned else pair({name: key}, questions)
            work[name] = plan(database, pairings, self.scope, assistant.model, fresh=fresh)
            work[name].leave_out(
                {each for (version, _), own in self.unfit.items() if version == name for each in own}
            )
            planned.add(key)
        return work


def _names(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
