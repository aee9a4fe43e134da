"""Content keys. Stored rows are found by them, so changing how they are made needs a migration."""

import hashlib
import json
from collections.abc import Iterable
from itertools import islice
from json.encoder import encode_basestring_ascii

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def content_key(*parts: object) -> str:
    return hashlib.blake2b(_spelt(parts).encode("ascii"), digest_size=16).hexdigest()


def _spelt(value: object) -> str:
    """Just as `_encode` would, which takes longer to set itself up than these few values take."""
    if type(value) is str:
        return encode_basestring_ascii(value)
    if type(value) is int:
        return str(value)
    if type(value) is tuple:
        parts = [encode_basestring_ascii(each) if type(each) is str else _spelt(each) for each in value]
        return f"[{','.join(parts)}]"
    return _encode(value)


def derive_seed(*parts: object) -> int:
    """A 31-bit seed, which every sampler and API accepts."""
    return int(content_key(*parts)[:8], 16) >> 1


def running_key(parts: Iterable[object]) -> str:
    """For more parts than should be held in memory twice."""
    digest = hashlib.blake2b(digest_size=16)
    remaining = iter(parts)
    while some := list(islice(remaining, 1000)):
        digest.update(_encode(some).encode("ascii"))
    return digest.hexdigest()
