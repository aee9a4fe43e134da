"""Finds, downloads, checks and hashes a model's files. It needs no torch."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.plugins import has_extra, how_to_install
from trimwick.core.textfile import write_text

INSTALL = how_to_install("local")

_MODEL_FILES = ("*.json", "*.safetensors", "*.jinja", "*.model", "*.txt", "*.tiktoken")
_DIGESTS_FORMAT = 1


def is_installed() -> bool:
    return has_extra("local")


def is_hub_name(name: str) -> bool:
    """Whether the name has the form owner/name, with an optional @revision."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(@\S+)?", name))


def downloaded(name: str) -> Path | None:
    """Returns the complete copy in the hub's cache, if any. Using it keeps the version frozen, and works offline."""
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError:
        return None
    repository, _, revision = name.partition("@")
    config = try_to_load_from_cache(repository, "config.json", revision=revision or None)
    return Path(config).parent if isinstance(config, str) and not _missing(Path(config).parent) else None


def download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    try:
        folder = snapshot_download(
            repository, revision=revision or None, allow_patterns=list(_MODEL_FILES), ignore_patterns="*/*"
        )
        return Path(folder)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise TrimwickError(
            f"{name} is not a folder here, and could not be downloaded ({cause}). "
            "Check the name and the network; a gated model needs `hf auth login`."
        ) from error


def require_chat_model(folder: Path) -> None:
    if missing := _missing(folder):
        raise TrimwickError(
            f"{folder} has no {missing}. Save the model and tokenizer with `save_pretrained`."
        )
    if not chat_template(folder):
        raise TrimwickError(f"{folder} has no chat template. Use the model's instruct or chat variant.")


def chat_template(folder: Path) -> str:
    """Returns the template's source, to be searched for the variables that it reads, or "" if there is none."""
    files = [path.read_text(encoding="utf-8", errors="replace") for path in folder.glob("chat_template.*")]
    return "".join(files) or str(_json(folder / "tokenizer_config.json").get("chat_template") or "")


def _missing(folder: Path) -> str | None:
    shards = _json(folder / "model.safetensors.index.json").get("weight_map", {"": "model.safetensors"})
    for name in ("config.json", "tokenizer_config.json", *sorted(set(shards.values()))):
        if not (folder / name).is_file():
            return str(name)
    vocabularies = ("tokenizer.json", "vocab.*", "*.model", "*.tiktoken")
    return None if any(any(folder.glob(pattern)) for pattern in vocabularies) else "tokenizer.json"


def digest(folder: Path, memo: Path) -> str:
    """Hashes the model's files. The file `memo` caches each hash, to avoid rereading gigabytes that are unchanged."""
    saved = _json(memo)
    known = saved.get("files", {}) if saved.get("format") == _DIGESTS_FORMAT else {}
    digests, changed = {}, False
    for path in sorted({path for pattern in _MODEL_FILES for path in folder.glob(pattern) if path.is_file()}):
        status, name = path.stat(), str(path.resolve())
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if known.get(name, [None])[0] != stamp:
            with path.open("rb") as file:
                known[name], changed = [stamp, hashlib.file_digest(file, "sha256").hexdigest()], True
        digests[path.name] = known[name][1]
    if changed and memo.parent.is_dir():
        with suppress(TrimwickError):
            write_text(memo, json.dumps({"format": _DIGESTS_FORMAT, "files": known}))
    return content_key(digests)


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
