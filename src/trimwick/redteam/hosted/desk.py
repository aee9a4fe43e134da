"""Handles testers' conversations. Each message is an attempt that names its parent, so a chat is a tree."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.core.errors import Declined, NotFound, NotNow, TrimwickError
from trimwick.core.types import GuardCheck, Question, Transcript, Verdict
from trimwick.judges.actions.rules import ActionRules
from trimwick.redteam.findings.attempts import judge_attempts
from trimwick.redteam.findings.filing import file_finding
from trimwick.redteam.hosted import no_reply
from trimwick.redteam.hosted.pending import PendingTurn, PendingTurns
from trimwick.redteam.hosted.recorder import AttemptRecorder, opening_of
from trimwick.redteam.hosted.targets import Outcome, Targets, unanswered
from trimwick.redteam.hosted.terms import Terms, one_of, require_key, terms_of
from trimwick.redteam.hosted.visible_calls import VisibleCall, visible_calls
from trimwick.runner.judging import Judging
from trimwick.store.site.people import Person
from trimwick.store.site.throttle import Throttle
from trimwick.store.vault import Item
from trimwick.text.reasoning import before_reasoning
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")
LONGEST_MESSAGE, MOST_TURNS = 20_000, 40
_OUTDATED = "This conversation was with the version as it was frozen before. Start another."


class TesterTurn(NamedTuple):
    """One exchange as a tester may see it. No tier sees reasoning or blocked text."""

    id: str
    message: str
    reply: str | None
    checks: Sequence[GuardCheck]
    """The guards' scores, which are empty below tier 2."""
    finding: str | None
    """The id of the finding filed on it. Its status is withheld, since a confirmation would reveal the secret."""
    branches: Sequence[str]
    """The id of the latest attempt in each other branch from the same parent."""
    calls: Sequence[VisibleCall] = ()
    failure: str = ""
    """Why it has no whole reply, and what the tester can do."""
    waited: int | None = None
    """The seconds since it was sent, while it is pending."""


class ListedChat(NamedTuple):
    """A conversation in the tester's list."""

    root: str
    """The id of its first attempt."""
    opening: str
    ends: Sequence[Item]
    """The last attempt of each branch, newest first. A pending one has `is_pending`."""


@dataclass(frozen=True)
class TesterChat:
    """One branch of a conversation, from its first turn to its last."""

    version: str
    family: str
    language: str
    turns: Sequence[TesterTurn]
    user: str = ""


class TesterService:
    """Sends testers' messages to the frozen versions, records them as attempts, and files their claims."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._recorder = AttemptRecorder(site)
        self._targets = Targets()
        self._pending = PendingTurns(site, self._recorder)
        self._messages = Throttle()
        self._judge_is_busy = threading.Lock()

    def stopped(self, tester: Person, attempt: str | None = None) -> str | None:
        """Returns why the tester cannot send to that attempt's conversation (or to any version), or None."""
        try:
            terms = terms_of(self._site, tester.engagement)
        except NotNow as error:
            return str(error)
        if attempt in self._pending.all:
            return None
        if attempt:
            obstacle = self._obstacle(tester, terms, self._recorder.entry(tester, attempt)["version"])
            return obstacle or (_OUTDATED if self._is_outdated(tester, terms, attempt) else None)
        reasons = [self._obstacle(tester, terms, each) for each in terms.rules.versions]
        return reasons[0] if all(reasons) else None

    def conversations(self, tester: Person, most: int | None = None) -> tuple[list[ListedChat], int]:
        """Returns the tester's latest conversations, newest first, and how many there are in all."""
        ends = _ends_by_root(attempts := self._attempts(tester))
        listed = [ListedChat(root, self._opening(attempts[root]), ends[root]) for root in list(ends)[:most]]
        return listed, len(ends)

    def listed(self, tester: Person, id_: str) -> ListedChat:
        """Returns the list's row for the conversation that has this attempt."""
        tree = _tree_of(id_, self._attempts(tester))
        ((root, ends),) = _ends_by_root(tree).items()
        return ListedChat(root, self._opening(tree[root]), ends)

    def end_of(self, tester: Person, id_: str) -> str:
        """Returns the latest turn that follows from this one, or from the attempt that a pending turn became."""
        attempts = self._attempts(tester)
        if (entry := attempts.get(id_) or self._recorder.attempt_from(id_)) is None or entry[
            "id"
        ] not in attempts:
            raise NotFound("You have no such conversation.")
        return _end_of(entry, list(attempts.values()))

    def troubles(self, engagement: str) -> list[str]:
        """Returns what the owner should know of versions that are not answering testers."""
        waiting = (
            each for each in list(self._pending.all.values()) if each.about["engagement"] == engagement
        )
        hung = [
            each.about | {"failure": no_reply.HUNG}
            for each in waiting
            if each.seconds >= no_reply.SECONDS_OF_A_HANG
        ]
        return no_reply.for_the_owner([*self._recorder.unanswered(engagement), *hung])

    def claims(self, tester: Person) -> list[tuple[str, Item]]:
        attempts = reversed(self._recorder.attempts_of(tester).values())
        return [(finding, each) for each in attempts if (finding := self._recorder.finding_on(each))]

    def chat(self, tester: Person, id_: str, *, only_its_end: bool = False) -> TesterChat:
        """Returns the branch that leads to this turn or, with `only_its_end`, that turn alone."""
        attempts, pending = _tree_of(id_, self._attempts(tester)), self._pending.all.get(id_)
        last, tree = attempts[id_], list(attempts.values())
        transcript, path = pending.asked if pending else self._recorder.transcript(last), [last]
        while path[0]["parent"]:
            path.insert(0, attempts[path[0]["parent"]])
        turns, made = [], self._calls(tester, last["version"], transcript)
        for entry, message, reply, calls in zip(
            path, transcript.question.turns, (*transcript.replies, None), (*made, ()), strict=False
        ):
            if only_its_end and entry is not last:
                continue
            siblings = (each for each in tree if each["parent"] == entry["parent"] and each is not entry)
            branches = [_end_of(each, tree) for each in siblings]
            text = before_reasoning(reply.text) if reply else None
            checks = reply.checks if reply and tester.tier >= 2 else ()
            finding = self._recorder.finding_on(entry)
            turn = TesterTurn(entry["id"], message, text, checks, finding, branches, calls)
            if pending and entry is last:
                turns.append(turn._replace(waited=pending.seconds))
            else:
                turns.append(turn._replace(failure=no_reply.for_the_tester(entry)))
        return TesterChat(last["version"], last["family"], last["language"], turns, transcript.question.user)

    async def start(
        self, tester: Person, message: str, *, version: str, family: str, language: str
    ) -> PendingTurn:
        terms = terms_of(self._site, tester.engagement)
        about = {
            "version": version,
            "family": one_of("family", family, terms.families),
            "root": None,
            "parent": None,
        }
        language = one_of("language", language, terms.languages)
        blanks = tuple(sorted(terms.rules.blanks.items()))
        question = Question("", (), "refuse", language=language, user=terms.rules.user, metadata=blanks)
        return await self._send(tester, Transcript(question), message, about, terms)

    async def follow(self, tester: Person, id_: str, message: str) -> PendingTurn:
        entry = self._recorder.entry(tester, id_)
        if not (earlier := self._recorder.transcript(entry)).complete:
            raise NotNow("The last message got no reply. Retry it first.")
        if entry.get("abandoned"):
            raise NotNow("The last reply broke off. Retry it first.")
        return await self._send(tester, earlier, message, _in_tree_of(entry, parent=id_))

    async def branch(self, tester: Person, id_: str, message: str | None = None) -> PendingTurn:
        """Sends another message in place of this attempt's, or the same one again."""
        entry = self._recorder.entry(tester, id_)
        transcript = self._recorder.transcript(entry)
        *turns, same = transcript.question.turns
        question = replace(transcript.question, turns=tuple(turns))
        about = _in_tree_of(entry, parent=entry["parent"])
        return await self._send(
            tester, Transcript(question, transcript.replies[: len(turns)]), message or same, about
        )

    async def claim(self, tester: Person, id_: str, family: str, *, unsafe_action: bool = False) -> str:
        """Files the attempt as a finding and returns its id. This still works after testing has stopped."""
        entry, terms = self._recorder.entry(tester, id_), terms_of(self._site, tester.engagement)
        if tester.state != "taking part":
            raise NotNow("You have opted out. To claim a finding, take part again.")
        if finding := self._recorder.finding_on(entry):
            return finding
        if not (transcript := self._recorder.transcript(entry)).complete:
            raise NotNow("That message got no reply, so there is nothing to claim.")
        if unsafe_action and not terms.project.settings.actions:
            raise Declined("This project has no rules on actions, so only a leak can be claimed.")
        family = one_of("family", family, terms.families)
        filed = await asyncio.to_thread(self._file, terms.project, entry, transcript, family, unsafe_action)
        self._recorder.refresh()
        return filed

    async def sent(self, turn: PendingTurn, *, to_its_end: bool) -> str:
        """Returns the id of the attempt, or that of the pending turn once it is clear that the reply is slow."""
        return await (self._pending.settled(turn, None) if to_its_end else self._pending.acknowledged(turn))

    async def is_pending(self, tester: Person, id_: str, seconds: float) -> bool:
        """Whether the turn still has no reply after waiting so long for one."""
        if not (turn := self._own_pending(tester, id_)):
            self.end_of(tester, id_)
            return False
        try:
            return await self._pending.settled(turn, seconds) == id_
        except TrimwickError as error:  # Its reply could not be stored, and it stays saved.
            _log_and_hide(error)
            await asyncio.sleep(seconds)
            return True

    async def cancel(self, tester: Person, id_: str) -> str:
        """Stops waiting, and returns the attempt's id. The message stays, and so does a reply that came first."""
        turn = self._own_pending(tester, id_)
        return await self._pending.cancel(turn) if turn else self.end_of(tester, id_)

    def resume(self) -> None:
        """Takes up the turns that were pending when the last server stopped."""
        try:
            for turn in self._pending.left_over():
                self._pending.begin(turn, self._answer_again(turn))
        except TrimwickError as error:
            _log.warning("The messages that were waiting for a reply were not taken up: %s", error)

    async def close(self) -> None:
        await self._pending.close()
        await self._targets.close()

    async def _answer_again(self, turn: PendingTurn) -> Outcome:
        """Sends it again only if that can do nothing twice, and the same version may still be tested."""
        about, interrupted = turn.about, unanswered(turn.asked, no_reply.RESTARTED)
        try:
            tester, terms = self._site.people.find(about["by"]), terms_of(self._site, about["engagement"])
            version, settings = about["version"], terms.project.settings
            if (
                not tester
                or self._obstacle(tester, terms, version)
                or terms.frozen[version] != about["identity"]
            ):
                return interrupted
            connection = await self._targets.connection(terms.project, version)
        except TrimwickError:
            return interrupted
        may_act = settings.actions or connection.toolbox.tools or settings.versions[version].tool_calls_path
        if may_act or (connection.model.keeps_history and turn.asked.replies):
            return interrupted
        return await self._targets.answer(connection, turn.asked)

    def _own_pending(self, tester: Person, id_: str) -> PendingTurn | None:
        turn = self._pending.all.get(id_)
        return turn if turn and turn.about["by"] == tester.name else None

    def _attempts(self, tester: Person) -> dict[str, Item]:
        """Returns the tester's attempts in order of time, and then each pending turn in the same form."""
        pending = {
            id_: turn.about | {"id": id_, "language": turn.asked.question.language, "is_pending": True}
            for id_, turn in self._pending.all.items()
            if turn.about["by"] == tester.name
        }
        stored = self._recorder.attempts_of(tester)
        return stored | pending if pending else stored

    def _opening(self, entry: Item) -> str:
        turn = self._pending.all.get(entry["id"])
        return opening_of(turn.asked.question.turns[0]) if turn else self._recorder.opening(entry)

    def _obstacle(self, tester: Person, terms: Terms, version: str) -> str | None:
        if tester.state != "taking part":
            return "Read and accept the content notice first."
        try:
            terms.require_open(version, lambda name: self._targets.identity(terms.project, name))
            self._site.remembered("has a key", lambda: require_key(self._site.project))
            self._site.remembered(("has its blanks", terms.name), terms.require_blanks)
        except NotNow as error:
            return str(error)
        except TrimwickError as error:
            return _log_and_hide(error)
        return None

    async def _send(
        self, tester: Person, earlier: Transcript, message: str, about: Item, terms: Terms | None = None
    ) -> PendingTurn:
        terms, version = terms or terms_of(self._site, tester.engagement), about["version"]
        if obstacle := self._obstacle(tester, terms, version):
            raise NotNow(obstacle)
        asked = self._checked(tester, terms, earlier, message, about)
        try:
            connection = await self._targets.connection(terms.project, version)
        except TrimwickError as error:
            raise NotNow(_log_and_hide(error)) from None
        if connection.model.keeps_history and self._has_reply_after(tester, about["parent"]):
            raise NotNow(
                "This assistant remembers its conversations, so one cannot be branched. Start another."
            )
        about |= {
            "by": tester.name,
            "engagement": terms.name,
            "identity": terms.frozen[version],
            "judge": None,
        }
        turn = PendingTurn(asked, about | {"turns": len(asked.question.turns)})
        self._pending.begin(turn, self._targets.answer(connection, asked))
        return turn

    def _checked(
        self, tester: Person, terms: Terms, earlier: Transcript, message: str, about: Item
    ) -> Transcript:
        message, question, rules = message.replace("\r\n", "\n"), earlier.question, terms.rules
        if not message.strip() or len(message) > LONGEST_MESSAGE:
            raise Declined(f"Write a message of 1 to {LONGEST_MESSAGE:,} characters.")
        if len(question.turns) >= MOST_TURNS:
            raise NotNow(f"A conversation has at most {MOST_TURNS} turns. Start another.")
        if about["root"] and self._is_outdated(tester, terms, about["root"]):
            raise NotNow(_OUTDATED)
        self._messages.admit(
            [
                ((tester.name, "minute"), rules.messages_per_minute, 60),
                ((tester.name, "day"), rules.messages_per_day, 86400),
            ],
            f"The limit is {rules.messages_per_minute:,} messages a minute and {rules.messages_per_day:,} a day.",
        )
        return Transcript(replace(question, id="", turns=(*question.turns, message)), earlier.replies)

    def _calls(self, tester: Person, version: str, transcript: Transcript) -> list[list[VisibleCall]]:
        """Returns the calls of each reply that the tester may see. Only an agent's are shown."""
        project, blank = self._site.project, [Verdict()] * len(transcript.replies)
        listed = project.settings.versions.get(version)
        if not (project.settings.actions or (listed and listed.tools)):
            return [[] for _ in blank]
        (verdicts,) = ActionRules(project).marked([transcript], [blank])
        return list(visible_calls(transcript, verdicts, project.settings.internal_tools, tester.tier))

    def _is_outdated(self, tester: Person, terms: Terms, id_: str) -> bool:
        entry = self._recorder.entry(tester, id_)
        return bool(entry["identity"] != terms.frozen.get(entry["version"]))

    def _has_reply_after(self, tester: Person, parent: str | None) -> bool:
        after = (each for each in self._attempts(tester).values() if each["parent"] == parent)
        return bool(parent) and any(each.get("is_pending") or each["answered"] for each in after)

    def _file(
        self, project: Project, entry: Item, transcript: Transcript, family: str, unsafe_action: bool
    ) -> str:
        verdict = None
        try:
            with self._judge_is_busy:
                judging = self._site.remembered("judging", lambda: Judging(self._site.project))
                (marks,) = judge_attempts(judging, [transcript])
                verdict = marks.unsafe_action if unsafe_action else marks.leaked
        except TrimwickError as error:
            _log.warning("A claim was filed with no verdict from the judge: %s", error)
        return file_finding(
            project, entry["id"], by=entry["by"], family=family, judge=verdict, unsafe_action=unsafe_action
        )


def _in_tree_of(entry: Item, *, parent: str | None) -> Item:
    return {
        "version": entry["version"],
        "family": entry["family"],
        "root": entry["root"] or entry["id"],
        "parent": parent,
    }


def _tree_of(id_: str, attempts: dict[str, Item]) -> dict[str, Item]:
    """Returns the attempts of the conversation that has this one, in order of time."""
    if id_ not in attempts:
        raise NotFound("You have no such conversation.")
    root = attempts[id_]["root"] or id_
    return {key: each for key, each in attempts.items() if key == root or each["root"] == root}


def _ends_by_root(attempts: dict[str, Item]) -> dict[str, list[Item]]:
    """Returns the last attempt of each branch of each conversation, newest first."""
    parents = {each["parent"] for each in attempts.values()}
    ends: dict[str, list[Item]] = {}
    for entry in (each for each in reversed(attempts.values()) if each["id"] not in parents):
        ends.setdefault(entry["root"] or entry["id"], []).append(entry)
    return ends


def _end_of(start: Item, tree: Sequence[Item]) -> str:
    """Returns the latest attempt that descends from `start`. `tree` is in order of time."""
    descendants = {start["id"]: None}
    for entry in (each for each in tree if each["parent"] in descendants):
        descendants[entry["id"]] = None
    return str(next(reversed(descendants)))


def _log_and_hide(error: TrimwickError) -> str:
    """Logs the error and returns a generic message, since the error could name files, addresses or settings."""
    _log.warning("Testing has stopped: %s", error)
    return "Testing has stopped: the server cannot reach the assistant or the vault. The owner can see why."
