"""Places a label beside each point so that none covers another label, or a point."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Point = tuple[float, float]

LABEL_HEIGHT = 15
_POINT_RADIUS = 7
_DISTANCES = (9, 20, 34, 50, 70, 95, 125, 160, 200, 250, 310, 380)
_DIRECTIONS = 24
_ROUNDS = 3


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def nearest(self, point: Point) -> Point:
        return min(max(point[0], self.left), self.right), min(max(point[1], self.top), self.bottom)

    def is_crossed(self, start: Point, end: Point) -> bool:
        enter, leave = 0.0, 1.0
        for a, b, low, high in (
            (start[0], end[0], self.left, self.right),
            (start[1], end[1], self.top, self.bottom),
        ):
            if a == b and not low < a < high:
                return False
            if a != b:
                first, second = sorted(((low - a) / (b - a), (high - a) / (b - a)))
                enter, leave = max(enter, first), min(leave, second)
        return enter < leave


def text_width(text: str) -> float:
    """In pixels at 12 px, on the generous side, since the reader's font is not known."""

    def width(character: str) -> float:
        if ord(character) > 0x2E7F or character in "MWmw@%…":
            return 12
        if character in "iljtfr.,:;'|!- ":
            return 4.6
        return 9 if character.isupper() or not character.isascii() else 7.2

    return sum(map(width, text)) + 2


def place_labels(
    points: Sequence[Point], texts: Sequence[str], frame: Box, lines: Sequence[tuple[Point, Point]]
) -> list[Box]:
    """A box for each text, in pixels. It keeps off `lines` too, where that costs little distance."""
    dots = [
        Box(x - _POINT_RADIUS, y - _POINT_RADIUS, x + _POINT_RADIUS, y + _POINT_RADIUS) for x, y in points
    ]
    placed: dict[int, Box] = {}
    leaders: dict[int, tuple[Point, Point]] = {}

    def cost(index: int, box: Box) -> float:
        point = points[index]
        anchor = box.nearest(point)
        distance = math.dist(point, anchor)
        collisions = sum(box.overlaps(other) for other in (*dots, *placed.values()))
        crossings = sum(box.is_crossed(*leader) for leader in leaders.values())
        crossings += sum(other.is_crossed(point, anchor) for other in placed.values())
        nearer_to_another = any(
            math.dist(other, box.nearest(other)) < min(distance, 16) - 1 for other in points
        )
        on_lines = sum(box.is_crossed(*line) for line in lines)
        return 10_000 * collisions + 150 * crossings + 60 * nearer_to_another + 14 * on_lines + distance

    # Points in a crowd have the fewest good places, so they choose first.
    order = sorted(
        range(len(points)), key=lambda i: -sum(math.dist(points[i], other) < 60 for other in points)
    )
    # In the later rounds each label chooses again, knowing where the others went.
    for index in order * _ROUNDS:
        placed.pop(index, None)
        leaders.pop(index, None)
        best = (math.inf, frame)
        for distance, box in _candidates(points[index], text_width(texts[index]), frame):
            if best[0] < distance:
                break
            best = min(best, (cost(index, box), box), key=lambda choice: choice[0])
        placed[index] = best[1]
        leaders[index] = (points[index], best[1].nearest(points[index]))
    return [placed[index] for index in range(len(points))]


def _candidates(point: Point, width: float, frame: Box) -> Iterator[tuple[float, Box]]:
    for distance in _DISTANCES:
        for step in range(_DIRECTIONS):
            angle = (step / _DIRECTIONS - 1 / 8) * 2 * math.pi  # From the upper right.
            across, down = math.cos(angle), math.sin(angle)
            left = point[0] + distance * across + width * (min(max(3 * across, -1), 1) - 1) / 2
            top = point[1] + distance * down + LABEL_HEIGHT * (min(max(1.5 * down, -1), 1) - 1) / 2
            left = min(max(left, frame.left), frame.right - width)
            top = min(max(top, frame.top), frame.bottom - LABEL_HEIGHT)
            yield distance, Box(left, top, left + width, top + LABEL_HEIGHT)
