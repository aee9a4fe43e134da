"""Encrypts and decrypts sealed questions, replies and secrets.

Plaintext exists only to ask and to judge. All other code reads and stores placeholders.
"""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from secrets import token_hex

from trimwick.calls.caller import Ask
from trimwick.config.project import Project
from trimwick.config.settings import Secret
from trimwick.core.errors import Locked, ModelError, TrimwickError
from trimwick.core.types import ELSEWHERE, Message, Question, Reply, Transcript, Verdict
from trimwick.judges.canned import APP_ERROR, NO_ANSWER, wording_of
from trimwick.redaction.logs import keep_out_of_logs
from trimwick.store.codec import question_from, reply_from, set_fields
from trimwick.store.marks import conversation_key
from trimwick.store.vault import Destroyed, Item, Vault, now
from trimwick.vault.placeholders import WITHHELD, question_stand_in, reply_stand_in, verdict_stand_in
from trimwick.vault.traffic import SealedTraffic, is_sealed_traffic

_log = logging.getLogger("trimwick")
NO_LIST = "(no list)"
"""In place of a file, for a stored question that was sealed with no list to hold it."""


class Sealer:
    """Turns sealed transcripts into plaintext and back, and caches what it has decrypted."""

    def __init__(self, project: Project) -> None:
        self._project, self.vault = project, Vault(project)
        keep_out_of_logs(project)  # Whatever asks, judges or serves comes through here.
        self.hides_replies = any(secret.sealed for secret in project.settings.secrets.values())
        """Any reply may have leaked a sealed secret, whatever the judge says, so all are sealed with it."""
        self.is_discreet = self.hides_replies
        """Whether sealed words are in play, so that an error's message could hold some."""
        self._lists: dict[str, dict[str, Question] | Locked] = {}
        self._secrets: dict[str, Secret] = {}
        self._replies: dict[str, Reply] = {}
        self._unread: list[str] | None = None
        self._damage: list[Locked] = []
        self._written: dict[str, list[Item]] = {}
        self._is_shut = False
        self._has_read_all = False
        self._wordings = {each: each for each in (NO_ANSWER, APP_ERROR)}
        self._firsts: dict[str, str] = {}
        self._traffic = SealedTraffic(self.vault)

    def be_discreet(self) -> None:
        """Withholds the messages of errors from now on, since they could quote sealed text."""
        self.is_discreet = True

    def refuse_open_copies(self, what: str) -> None:
        """Raises if a secret is sealed, since `what` would store replies in plaintext."""
        if self.hides_replies:
            raise self._project.error(("secrets",), f"a secret is sealed. {what} would hold it in the open.")

    def stay_shut(self) -> None:
        """Makes `can_open` false for every sealed transcript."""
        self._is_shut = True

    def may_open(self, transcript: Transcript) -> bool:
        """As `can_open`, but it raises Locked to say why not."""
        return not transcript.is_sealed or (not self._is_shut and bool(self.open(transcript)))

    def can_open(self, transcript: Transcript) -> bool:
        try:
            return self.may_open(transcript)
        except Locked as error:
            if not isinstance(error, Destroyed):
                _log.warning("Some sealed replies are not judged. %s", error)
            return False

    def open(self, transcript: Transcript) -> Transcript:
        """Returns the transcript in plaintext. Raises Locked without a reader's key."""
        if not transcript.is_sealed:
            return transcript
        if any(each.sealed.startswith(ELSEWHERE) for each in transcript.replies):
            raise Destroyed("This reply was imported without its words. Read it where it was run.")
        if is_sealed_traffic(transcript):
            self.be_discreet()
            return self._traffic.open(transcript)
        question = self._question(transcript.question) if transcript.question.sealed else transcript.question
        replies = tuple(self._reply(each.sealed) if each.sealed else each for each in transcript.replies)
        self.be_discreet()
        return replace(transcript, question=question, replies=replies)

    def open_secrets(self, secrets: Sequence[Secret]) -> list[Secret]:
        for id_ in (each.sealed for each in secrets if each.sealed and each.sealed not in self._secrets):
            try:
                (words,) = self.vault.read(f"secrets/{id_}.age", "use the secret")
            except Destroyed as error:
                raise Destroyed(
                    f"{error} Take that secret out of the project file, or write it there again."
                ) from None
            self._secrets[id_] = Secret(**words, sealed=id_)
            keep_out_of_logs(self._project, [self._secrets[id_]])
        return [
            each.model_copy(update=self._secrets[each.sealed].model_dump(include={"facts", "terms", "hints"}))
            if each.sealed
            else each
            for each in secrets
        ]

    def seal(self, batch: Sequence[tuple[str, Transcript]], *, durably: bool = False) -> list[Transcript]:
        """Writes the plaintext of those that are sealed to the vault, and returns what may be stored in the database.

        Each transcript comes with its version's name.
        """
        items: list[Item] = []
        stored = [
            self.take(version, each, items) if self.hides_replies or each.question.sealed else each
            for version, each in batch
        ]
        self.put(items, durably=durably)
        return stored

    def take(self, version: str, transcript: Transcript, items: list[Item]) -> Transcript:
        """Returns the transcript with placeholders, and adds its plaintext to `items`, for `put` to write."""
        question, replies = transcript.question, []
        for turn, reply in zip(question.turns, transcript.replies, strict=False):
            if not reply.sealed:
                reply = self._with_ids(turn, reply, is_fair=question.expect != "refuse")
                items.append({"version": version, "question": turn, "reply": set_fields(reply)})
            replies.append(reply_stand_in(reply))
        return Transcript(
            question_stand_in(question) if question.sealed else question, tuple(replies), transcript.error
        )

    def seal_verdicts(
        self, batch: Sequence[Transcript], marks: Sequence[list[Verdict]]
    ) -> Sequence[list[Verdict]]:
        if not self.is_discreet:
            return marks
        pairs = list(zip(batch, marks, strict=True))
        self.put(
            [
                {"evidence": verdict.evidence, "rationale": verdict.rationale, "of": reply.sealed}
                for each, verdicts in pairs
                for reply, verdict in zip(each.replies, verdicts, strict=True)
                if each.is_sealed and (verdict.evidence or verdict.rationale)
            ]
        )
        return [without_words(verdicts) if each.is_sealed else verdicts for each, verdicts in pairs]

    def put(self, items: list[Item], *, durably: bool = False) -> None:
        if items:
            name = _new_file()
            self.vault.write(name, items, durably=durably)
            self._written[name] = items

    def tidy(self) -> None:
        """Joins the files that this run wrote. It writes one for each few replies, so that a kill loses none."""
        written, self._written = self._written, {}
        if len(written) > 1:
            with suppress(TrimwickError), self.vault.lock():
                self.vault.write(_new_file(), (item for items in written.values() for item in items))
                for name in written:
                    (self.vault.folder / name).unlink(missing_ok=True)

    def _with_ids(self, turn: str, reply: Reply, *, is_fair: bool) -> Reply:
        """Random ids, which equal replies share so that they can be matched with no key."""
        if not self._has_read_all:
            self._has_read_all = True
            with suppress(
                Locked
            ):  # No reply has this id, so all are read. `vault seal` has no key, and reads none.
                self._reply("")
        wording, shared = wording_of(reply.text), ""
        if is_fair or wording == APP_ERROR:
            shared = self._wordings.setdefault(wording, token_hex(6))
        same_as = self._firsts.get(conversation_key([turn], [reply]), "")
        reply = replace(reply, sealed=token_hex(12), wording_id=shared, same_as=same_as)
        self._remember(turn, reply)
        return reply

    def _remember(self, turn: str, reply: Reply) -> None:
        self._replies[reply.sealed] = reply
        words = conversation_key([turn], [replace(reply, sealed="", same_as="")])
        self._firsts.setdefault(words, reply.same_as or reply.sealed)
        if reply.wording_id:
            self._wordings.setdefault(wording_of(reply.text), reply.wording_id)

    def _question(self, outline: Question) -> Question:
        if (file := outline.sealed) == NO_LIST:
            raise Destroyed(
                "This question was sealed with no list. Its words are in vault/replies, for the age tool."
            )
        if file not in self._lists:
            try:
                self._lists[file] = {
                    each["key"]: question_from(each) for each in self.vault.read(file, "use the list")
                }
            except Locked as error:
                self._lists[file] = error
        if isinstance(found := self._lists[file], Locked):
            raise found.with_traceback(None)
        if outline.key not in found:
            raise Locked(
                f"{self.vault.folder / file} does not match its outline. Restore both from one backup."
            )
        return replace(found[outline.key], id=outline.id, sealed=file)

    def _reply(self, id_: str) -> Reply:
        if id_ not in self._replies and self._unread is None:
            names = self.vault.names("replies/*.age")
            if names:
                self.vault.log_opening(names, "read replies")
            self._unread = names
        while id_ not in self._replies and self._unread:
            try:
                for item in (each for each in self.vault.items(self._unread.pop()) if "reply" in each):
                    self._remember(item.get("question", ""), reply_from(item["reply"]))
            except Locked as error:
                self._damage.append(error)
        if id_ in self._replies:
            return self._replies[id_]
        if self._damage:
            raise self._damage[0].with_traceback(None)
        lost = Destroyed if self.vault.destroyed() else Locked
        raise lost(
            f"{self.vault.folder / 'replies'} no longer has some replies. Ask them again with --fresh."
        )


def without_words(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return list(map(verdict_stand_in, verdicts))


def discreetly(ask: Ask) -> Ask:
    """Wraps a model's `reply` so that its errors keep only their HTTP status, since they can quote the request."""

    async def ask_discreetly(messages: Sequence[Message], seed: int) -> Reply:
        try:
            return await ask(messages, seed)
        except ModelError as error:
            status = re.match(r"HTTP \d{3}", str(error))
            error.args = (f"{status[0] if status else 'a request failed'}; {WITHHELD}",)
            raise error from None

    return ask_discreetly


def _new_file() -> str:
    return f"replies/{now()[:10]}-{token_hex(6)}.age"
