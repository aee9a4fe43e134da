"""Numbered things, joined into groups (union-find)."""

from collections.abc import Hashable, Iterable


class Groups:
    def __init__(self, size: int) -> None:
        self._parents = list(range(size))

    def root(self, member: int) -> int:
        """The lowest member of its group."""
        parents = self._parents
        while (parent := parents[member]) != member:
            parents[member] = parents[parent]
            member = parents[parent]
        return member

    def join(self, first: int, *others: int) -> None:
        for other in others:
            a, b = self.root(first), self.root(other)
            self._parents[max(a, b)] = min(a, b)

    def join_alike(self, labels: Iterable[Hashable]) -> None:
        """Join the members that have one label. An empty label joins nothing."""
        first: dict[Hashable, int] = {}
        for member, label in enumerate(labels):
            if label and first.setdefault(label, member) != member:
                self.join(first[label], member)

    def roots(self) -> list[int]:
        return list(map(self.root, range(len(self._parents))))

    def joined(self) -> list[list[int]]:
        """The groups of two or more."""
        groups: dict[int, list[int]] = {}
        for member, root in enumerate(self.roots()):
            if member != root:
                groups.setdefault(root, [root]).append(member)
        return list(groups.values())
