"""Reads Inspect's samples, and its logs as .eval or .json."""

import sys
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import MAX_FILE_BYTES, open_bytes
from trimwick.files.documents import DECODER, Items
from trimwick.files.other_tools.conversion import (
    Cells,
    Losses,
    add_reply,
    logged_turns,
    our_columns,
    user_turns,
)

_MAX_SAMPLE_BYTES = 128 * 2**20
_MAX_UNPACKED_BYTES = 16 * MAX_FILE_BYTES
_STOPS = {"max_tokens": "cut_off", "model_length": "cut_off", "content_filter": "blocked"}


def logged_samples(path: Path) -> Items:
    """Yield (the log's `eval`, the sample) for each sample. Only one is in memory at a time."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with open_bytes(path) as file, zipfile.ZipFile(file) as archive:
            members = {
                each.filename: each for each in archive.infolist()
            }  # A retried sample is written again.
            sizes = [each.file_size for each in members.values()]
            if sum(sizes) > _MAX_UNPACKED_BYTES or max(sizes) > _MAX_SAMPLE_BYTES:
                raise TrimwickError(
                    f"{path}: unpacks past the limit of {_MAX_UNPACKED_BYTES >> 30} GiB, or "
                    f"{_MAX_SAMPLE_BYTES >> 20} MiB for a sample. Split it."
                )
            # A log that was cut short has only its journal.
            header = DECODER.decode(archive.read(members.get("header.json", "_journal/start.json")).decode())
            for name in (each for each in members if each.startswith("samples/") and each.endswith(".json")):
                yield name, (header["eval"], DECODER.decode(archive.read(members[name]).decode()))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, KeyError, ValueError, RuntimeError):
        raise TrimwickError(
            f"{path}: not a whole Inspect log. Copy it again once its run has ended."
        ) from None


def from_sample(sample: Mapping[str, Any], losses: Losses) -> Iterator[Cells]:
    asked = sample["input"]
    for field in ("choices", "files", "sandbox", "setup"):
        if sample.get(field):
            losses[f"`{field}`"] += 1
    cells = {"id": sample.get("id"), "answer": sample.get("target")} | our_columns(
        sample.get("metadata"), sample
    )
    if cells.get("expect") == "refuse" or sample.get("choices"):
        cells["answer"] = None  # The target says how to refuse, or is a letter.
    is_chat = isinstance(asked, list) and all(isinstance(each, dict) for each in asked)
    yield cells | {
        "turns": user_turns(asked, losses) if is_chat else asked if isinstance(asked, list) else [asked]
    }


def from_logged(logged: tuple[Mapping[str, Any], Mapping[str, Any]], losses: Losses) -> Iterator[Cells]:
    """Convert a logged sample to a row for each turn."""
    about, sample = logged
    (cells,) = from_sample(sample, losses)
    cells |= {"version": about["model"], "repeat": sample.get("epoch"), "list": about.get("task")}
    if sample.get("scores"):
        losses["Inspect's own scores"] += 1
    attachments = sample.get("attachments") or {}
    turns = logged_turns(_resolved(sample.get("messages") or [], attachments), losses)
    turns = turns or [{"turns": cells["turns"][-1:]}]
    for choice in ((sample.get("output") or {}).get("choices") or [])[:1]:
        turns[-1]["stop"] = _STOPS.get(choice.get("stop_reason"), "")
        # A solver can set the output without adding it to the messages.
        if not any("reply" in turn for turn in turns) and choice.get("message"):
            add_reply(turns[-1], _resolved(choice["message"], attachments), losses)
    if "reply" not in turns[-1]:
        turns[-1]["error"] = "Inspect recorded an error, or no reply"
    for number, turn in enumerate(turns, 1):
        yield cells | turn | {"turn": str(number)}


def _resolved(value: Any, attachments: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _resolved(each, attachments) for name, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value
