"""A temporary SQLite file in which a log's records wait to be joined, encrypted with a key that is never saved."""

import hashlib
import os
import pickle
import sqlite3
from typing import Any

_NONCE = 12


class Spill:
    """The database, with the means to hide what goes into it. SQLite deletes its file when it is closed."""

    def __init__(self) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import (
            AESGCM,
        )  # Slow to import, and only logs need it.

        self.database = sqlite3.connect("", check_same_thread=False)
        self.database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000")
        self._cipher = AESGCM(AESGCM.generate_key(256))
        self._salt = os.urandom(16)
        self._sealed = 0

    def close(self) -> None:
        self.database.close()

    def digest(self, text: str, before: bytes = b"") -> bytes:
        """A hash to match by, from which a short text cannot be guessed."""
        data = (before or self._salt) + text.encode(errors="surrogatepass")
        return hashlib.blake2b(data, digest_size=16).digest()

    def seal(self, value: object) -> bytes:
        self._sealed += 1
        nonce = self._sealed.to_bytes(_NONCE)
        return nonce + self._cipher.encrypt(nonce, pickle.dumps(value), None)

    def open(self, sealed: bytes) -> Any:
        # The cipher proves that this process wrote it, so it is safe to unpickle.
        return pickle.loads(self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None))
