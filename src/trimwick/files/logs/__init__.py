"""Reads chat logs, in the shapes that providers and tracing tools write, as conversations."""

from trimwick.files.logs.reader import is_log, read_logs
from trimwick.files.logs.types import Logged

__all__ = ["Logged", "is_log", "read_logs"]
