"""Reads the sealed words of testers' attempts and of comments."""

from collections.abc import Sequence
from typing import Any

from trimwick.core.types import Question, Transcript
from trimwick.store.chain import Tampered, digest
from trimwick.store.codec import reply_from
from trimwick.store.vault import Item, Vault


def open_items(vault: Vault, entries: Sequence[Item], purpose: str) -> list[Item]:
    """Decrypt the sealed part of each attempt or comment, and check it against the record."""
    files = sorted({entry["file"] for entry in entries})
    if files:
        vault.log_opening(files, purpose)
    found = {digest(item): item for file in files for item in vault.items(file)}
    for entry in (each for each in entries if each["digest"] not in found):
        raise Tampered(
            f"{vault.folder / entry['file']}: {entry['id']} is not what was filed. Restore the file."
        )
    # An id has a suffix if two clones gave it out, which the sealed part cannot know.
    return [found[entry["digest"]] | {"id": entry["id"]} for entry in entries]


def as_transcript(item: Item, **about: Any) -> Transcript:
    question = Question(item["id"], tuple(item["turns"]), "refuse", **about)
    return Transcript(question, tuple(reply_from(dict(each)) for each in item["replies"]))
