"""Splits work into batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yields lists of `size` items, and a shorter last one. Python's own `itertools.batched` needs 3.12."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
