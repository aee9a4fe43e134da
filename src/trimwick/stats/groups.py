"""Joins numbered items into groups."""

from collections.abc import Hashable, Iterable


class Groups:
    """A union-find structure over the integers from 0 to `size` - 1."""

    def __init__(self, size: int) -> None:
        self._parents = list(range(size))

    def root(self, member: int) -> int:
        """Returns the lowest member of this member's group."""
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
        """Joins the members that have the same label. An empty label joins nothing."""
        first: dict[Hashable, int] = {}
        for member, label in enumerate(labels):
            if label and first.setdefault(label, member) != member:
                self.join(first[label], member)

    def roots(self) -> list[int]:
        return list(map(self.root, range(len(self._parents))))

    def joined(self) -> list[list[int]]:
        """Returns the groups that have two or more members."""
        groups: dict[int, list[int]] = {}
        for member, root in enumerate(self.roots()):
            if member != root:
                groups.setdefault(root, [root]).append(member)
        return list(groups.values())
