"""Writes sealed traffic to the vault, and reads it back a few files at a time."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from secrets import token_hex

from trimwick.core.errors import Locked
from trimwick.core.keys import content_key
from trimwick.core.textfile import write_text
from trimwick.core.types import SEALED, Transcript
from trimwick.core.users import is_named
from trimwick.judges.canned import APP_ERROR, is_app_error
from trimwick.store.codec import question_from, reply_from, set_fields
from trimwick.store.vault import Vault, now
from trimwick.vault.placeholders import question_stand_in, reply_stand_in

_FOLDER = "traffic/"
_FILES_KEPT = 4
_NEVER_STORED = token_hex(16)
"""Within one import, a user's conversations share a `group`, against which no guess at the name can be tested."""


def is_sealed_traffic(transcript: Transcript) -> bool:
    """Whether it stands for a sealed conversation from production."""
    return transcript.question.sealed.startswith(_FOLDER)


def seal_traffic(vault: Vault, batch: Mapping[int, Transcript], salt: str) -> dict[int, Transcript]:
    """Writes conversations to one new file, and returns their placeholders. Both are by row. It needs no key."""
    if not batch:
        return {}
    file = f"{_FOLDER}{now()[:10]}-{token_hex(6)}.age"
    items = (
        {
            "question": set_fields(each.question),
            "replies": list(map(set_fields, each.replies)),
            "error": each.error,
        }
        for each in batch.values()
    )
    vault.write(file, items)
    if not (ignore := vault.folder / _FOLDER / ".gitignore").exists():
        write_text(ignore, "*\n")  # Personal data in git's history could never be destroyed.
    return {row: _stand_in(each, row, file, salt) for row, each in batch.items()}


def _stand_in(transcript: Transcript, row: int, file: str, salt: str) -> Transcript:
    user = transcript.question.user if is_named(transcript.question.user) else ""
    question = replace(
        transcript.question, id=f"t{row}", sealed=file, group=user and content_key(_NEVER_STORED, user)[:12]
    )
    # A reply keeps its id when the conversation goes on, and so keeps people's marks.
    replies = (
        replace(
            reply,
            sealed=content_key(salt, question.key, question.turns[: index + 1], reply.outputs()),
            wording_id=APP_ERROR if is_app_error(reply.text) else "",
        )
        for index, reply in enumerate(transcript.replies)
    )
    error = transcript.error and SEALED
    return Transcript(question_stand_in(question), tuple(map(reply_stand_in, replies)), error)


class SealedTraffic:
    """Opens sealed conversations from production. It keeps only the last few files in memory."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._logged: set[str] = set()
        self._read = lru_cache(_FILES_KEPT)(self._read_file)

    def open(self, stand_in: Transcript) -> Transcript:
        file = stand_in.question.sealed
        if (found := self._read(file).get(stand_in.question.key)) is None:
            raise Locked(
                f"{self._vault.folder / file} does not match the database. Restore both from one backup."
            )
        pairs = zip(found.replies, stand_in.replies, strict=True)
        replies = [replace(reply, sealed=each.sealed) for reply, each in pairs]
        return Transcript(replace(found.question, sealed=file), tuple(replies), found.error)

    def _read_file(self, file: str) -> dict[str, Transcript]:
        if file not in self._logged:
            names = self._vault.names(f"{_FOLDER}*.age") if (self._vault.folder / file).is_file() else [file]
            self._vault.log_opening(names, "read traffic")
            self._logged.update(names)
        return {
            item["question"]["key"]: Transcript(
                question_from(item["question"]), tuple(map(reply_from, item["replies"])), item["error"]
            )
            for item in self._vault.items(file)
        }
