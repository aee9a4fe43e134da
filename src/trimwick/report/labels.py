"""Places a label beside each point so that none covers another label, or a point.

What is already drawn is counted on a grid, so one label costs the same however many others there are.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Point = tuple[float, float]
_Array = NDArray[Any]

LABEL_HEIGHT = 15
_POINT_RADIUS = 7
_CELL = 3
_ROWS = LABEL_HEIGHT // _CELL
_DISTANCES = (9, 20, 34, 50, 70, 95, 125, 160, 200, 250, 310, 380)
_ANGLES = (np.arange(24) / 24 - 1 / 8) * 2 * math.pi  # From the upper right.
_ALONG_A_LEADER = np.linspace(0, 0.97, 32)
_ROUNDS = 3
_CLOSE = 12 // _CELL
# Each cost is in pixels of distance from the point. The first three are for each cell that a label covers.
_COLLISION, _ON_A_LEADER, _ON_A_LINE = 100_000, 20, 2
_LEADER_THROUGH_A_LABEL, _BY_ANOTHER_POINT = 150, 60


class Box(NamedTuple):
    """A rectangle, with y increasing downward."""

    left: float
    top: float
    right: float
    bottom: float

    def nearest(self, point: Point) -> Point:
        return min(max(point[0], self.left), self.right), min(max(point[1], self.top), self.bottom)


def text_width(text: str) -> float:
    """Estimates a text's width in pixels at 12 px, generously, since the reader's font is not known."""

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
    """Returns a box in pixels for each text. Labels avoid `lines` too, where that costs little distance."""

    def in_cells(point: Point) -> Point:
        return (point[0] - frame.left) / _CELL, (point[1] - frame.top) / _CELL

    across, down = map(int, in_cells((frame.right, frame.bottom)))
    grid = _Grid(across, down, list(map(in_cells, points)), [(in_cells(a), in_cells(b)) for a, b in lines])
    labels = [
        _Label(grid, in_cells(point), min(math.ceil(text_width(text) / _CELL), across))
        for point, text in zip(points, texts, strict=True)
    ]
    # Points in a crowd have the fewest good places, so they choose first.
    order = sorted(labels, key=lambda label: -label.crowd)
    # In the later rounds each label chooses again, knowing where the others went.
    for _ in range(_ROUNDS):
        if not sum(label.move() for label in order):
            break
    corners = [(frame.left + each.box.left * _CELL, frame.top + each.box.top * _CELL) for each in labels]
    return [
        Box(left, top, left + label.width * _CELL, top + LABEL_HEIGHT)
        for (left, top), label in zip(corners, labels, strict=True)
    ]


class _Sums:
    """The sum of any box of cells, in four look-ups: a summed-area table."""

    def __init__(self, cells: _Array) -> None:
        self._table = np.zeros((cells.shape[0] + 1, cells.shape[1] + 1), dtype=np.int64)
        np.cumsum(cells.cumsum(axis=1), axis=0, out=self._table[1:, 1:])

    def within(self, left: Any, top: Any, right: Any, bottom: Any) -> Any:
        table = self._table
        left, right = np.maximum(left, 0), np.minimum(right, table.shape[1] - 1)
        top, bottom = np.maximum(top, 0), np.minimum(bottom, table.shape[0] - 1)
        return table[bottom, right] - table[top, right] - table[bottom, left] + table[top, left]


class _Grid:
    """The frame, with what it costs to cover each cell. All that follows is measured in cells."""

    def __init__(
        self, across: int, down: int, points: Sequence[Point], lines: Sequence[tuple[Point, Point]]
    ) -> None:
        self.across, self.down = across, down
        self.costs, self.labels, centres = np.zeros((3, down, across), dtype=np.int64)
        for line in lines:
            self.costs[self.cells_on(*line)] = _ON_A_LINE
        radius = _POINT_RADIUS / _CELL
        for x, y in points:
            rows, columns = (slice(max(int(at - radius), 0), math.ceil(at + radius)) for at in (y, x))
            self.costs[rows, columns] = _COLLISION
            centres[self.cells_at(x, y)] = 1
        self.centres = _Sums(centres)

    def cells_at(self, x: Any, y: Any) -> tuple[Any, Any]:
        return (
            np.minimum(np.maximum(y, 0), self.down - 1).astype(np.intp),
            np.minimum(np.maximum(x, 0), self.across - 1).astype(np.intp),
        )

    def cells_on(self, start: Point, end: Point) -> tuple[Any, Any]:
        steps = math.ceil(math.dist(start, end)) + 1
        along = np.arange(steps) / steps
        return self.cells_at(start[0] + along * (end[0] - start[0]), start[1] + along * (end[1] - start[1]))

    def draw(self, point: Point, box: Box, sign: int) -> None:
        """Adds a label and its leader, or with a sign of -1 takes them away."""
        cells = slice(int(box.top), int(box.bottom)), slice(int(box.left), int(box.right))
        self.labels[cells] += sign
        self.costs[cells] += sign * _COLLISION
        self.costs[self.cells_on(point, box.nearest(point))] += sign * _ON_A_LEADER


class _Label:
    """One point's label, with the places around the point that it chooses from."""

    def __init__(self, grid: _Grid, point: Point, width: int) -> None:
        self._grid, self._point, self.width = grid, point, width
        self.box, self._is_placed = Box(0, 0, 0, 0), False
        x, y = point
        row, column = grid.cells_at(x, y)
        self.crowd = int(grid.centres.within(column - 20, row - 20, column + 20, row + 20))
        reach, across, down = np.array(_DISTANCES)[:, None] / _CELL, np.cos(_ANGLES), np.sin(_ANGLES)
        left = x + reach * across + width * (np.clip(3 * across, -1, 1) - 1) / 2
        top = y + reach * down + _ROWS * (np.clip(1.5 * down, -1, 1) - 1) / 2
        # Rounding away from the point keeps a label clear of it.
        left = np.clip(np.floor(left) + (across > 0), 0, grid.across - width).astype(np.intp).ravel()
        top = np.clip(np.floor(top) + (down > 0), 0, grid.down - _ROWS).astype(np.intp).ravel()
        self._places = left, top, left + width, top + _ROWS
        to_x, to_y = self._gaps(left, top)
        self._leaders = grid.cells_at(
            x + np.outer(to_x, _ALONG_A_LEADER), y + np.outer(to_y, _ALONG_A_LEADER)
        )
        # A label that is close to another point would be taken for that one's.
        around = left - _CLOSE, top - _CLOSE, left + width + _CLOSE, top + _ROWS + _CLOSE
        has_own = (around[0] <= column) & (column < around[2]) & (around[1] <= row) & (row < around[3])
        is_by_another = grid.centres.within(*around) > has_own
        self._own_costs = np.hypot(to_x, to_y) * _CELL + _BY_ANOTHER_POINT * is_by_another

    def move(self) -> bool:
        """Takes the cheapest place, and says whether that is a new one."""
        grid, before = self._grid, self.box
        if self._is_placed:
            grid.draw(self._point, before, -1)
        covered = _Sums(grid.costs)
        crosses = grid.labels[self._leaders].any(axis=1)
        costs = self._own_costs + covered.within(*self._places) + _LEADER_THROUGH_A_LABEL * crosses
        left, top = self._places[:2]
        if costs.min() >= _COLLISION:  # In a crowd, any place in the frame will do.
            top, left = np.indices((grid.down - _ROWS + 1, grid.across - self.width + 1)).reshape(2, -1)
            costs = np.hypot(*self._gaps(left, top)) * _CELL
            costs += covered.within(left, top, left + self.width, top + _ROWS)
        x, y = int(left[costs.argmin()]), int(top[costs.argmin()])
        self.box, self._is_placed = Box(x, y, x + self.width, y + _ROWS), True
        grid.draw(self._point, self.box, 1)
        return self.box != before

    def _gaps(self, left: _Array, top: _Array) -> tuple[_Array, _Array]:
        """Returns the x and y offsets from the point to the nearest edge of each candidate place."""
        x, y = self._point
        return np.clip(x, left, left + self.width) - x, np.clip(y, top, top + _ROWS) - y
