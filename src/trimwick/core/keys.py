"""Hashes content into keys and seeds. Stored rows are found by key, so changing how keys are made needs a migration."""

import hashlib
import json
from collections.abc import Callable, Iterable
from json.encoder import encode_basestring_ascii
from typing import Any

from trimwick.core.batching import batched

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_QUICK: dict[type, Callable[[Any], str]] = {str: encode_basestring_ascii, int: str}


def content_key(*parts: object) -> str:
    return hashlib.blake2b(_spelt(parts).encode("ascii"), digest_size=16).hexdigest()


def _spelt(value: object) -> str:
    """Encode a value just as `_encode` would, which takes longer to set itself up than these few values take."""
    if type(value) is tuple:
        parts = [_QUICK.get(type(each), _spelt)(each) for each in value]
        return f"[{','.join(parts)}]"
    return _encode(value)


def derive_seed(*parts: object) -> int:
    """Derive a 31-bit seed, which every sampler and API accepts."""
    return int.from_bytes(hashlib.blake2b(_spelt(parts).encode("ascii"), digest_size=16).digest()[:4]) >> 1


def running_key(parts: Iterable[object]) -> str:
    """Hash the parts one at a time, for more of them than should be held in memory twice."""
    digest = hashlib.blake2b(digest_size=16)
    for some in batched(parts, 1000):
        digest.update(_encode(some).encode("ascii"))
    return digest.hexdigest()
