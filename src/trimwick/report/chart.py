"""Lays out the trade-off chart of leaks against refusals, in pixels. templates/chart.svg draws it."""

import math
import textwrap
from dataclasses import replace
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from trimwick.analysis.frontier import Frontier, FrontierPoint
from trimwick.analysis.sweep.thresholds import OFF, Sweep
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import replacing
from trimwick.core.wording import count, shortened
from trimwick.files.published import Side
from trimwick.redaction.logs import redactor_of_open_projects
from trimwick.report.labels import Box, Point, place_labels, text_width
from trimwick.report.rendering import fixed_phrases, templates
from trimwick.stats.rate import Rate, percent

Line = tuple[Point, Point]


class ChartSize(NamedTuple):
    """A chart's size in pixels, and the most characters in a point's label."""

    width: int
    plot_height: int
    longest_label: int


WIDE, NARROW = ChartSize(800, 400, 32), ChartSize(350, 330, 18)

_LEFT = 44
_LINE = 17
_CROWD = 12
_MARGIN = 16
"""The gap between the axes and 0%, so that a point at zero is seen whole."""
_LEAK_TICKS = (0, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)
_COST_STEPS = {0.05: 0.01, 0.1: 0.02, 0.2: 0.05, 0.3: 0.05, 0.4: 0.1, 0.5: 0.1, 0.6: 0.1, 0.8: 0.2, 1: 0.2}
_SHAPES: dict[str | None, str] = {
    None: "M-5,0a5,5 0 1 0 10,0a5,5 0 1 0-10,0Z",
    "baseline": "M-4.5,-4.5h9v9h-9Z",
    "kept": "M0,-6.5L6.5,0L0,6.5L-6.5,0Z",
    "not adopted": "M0,-6L6,5H-6Z",
    "discarded": "M0,6L6,-5H-6Z",
}
_CROSS = "M-6,-6L6,6M-6,6L6,-6"
_FAILS = "fails on its tool calls, wherever it lies"


class _Label(NamedTuple):
    text: str
    at: Point
    anchor: str
    leader: Line | None


class _Dot(NamedTuple):
    number: int
    point: FrontierPoint
    at: Point
    shape: str
    bars: list[Line]


class _Move(NamedTuple):
    parent: int
    child: int
    tip: Point
    length: float
    angle: float


class _Chart:
    def __init__(self, frontier: Frontier, size: ChartSize, sweep: Sweep | None = None) -> None:
        swept = [point for point in (sweep.points if sweep else ()) if point.leaked.n and point.refused.n]
        placed = {index: each for index, each in enumerate(frontier.versions) if each.beaten_by is not None}
        self.width, room = size.width, size.width // 7
        self.y_title = _title(
            f"↑ {frontier.leak_title}, on a square-root scale",
            frontier.leak_lists,
            frontier.by_people[0],
            room,
        )
        costs = sorted(each.refused.rate or 0 for each in placed.values())
        # Many versions near zero, and one far off, would leave no room to tell the many apart.
        self._x_power = 0.5 if len(costs) > _CROWD and costs[_CROWD // 2] < costs[-1] / 10 else 1
        scale = "of what it should answer" if self._x_power == 1 else "on a square-root scale"
        self.x_title = _title(
            f"→ {frontier.cost_title}, {scale}", frontier.cost_lists, frontier.by_people[1], room
        )
        top = 8 + _LINE * len(self.y_title)
        self.frame = Box(_LEFT, top, size.width - 6, top + size.plot_height)
        widest = max((_ends(each.refused)[1] for each in placed.values()), default=1)
        tallest = max((_ends(each.leaked)[1] for each in placed.values()), default=1)
        widest = max([widest, *(point.refused.rate or 0 for point in swept)])
        tallest = max([tallest, *(point.leaked.rate or 0 for point in swept)])
        self._x_top = next(end for end in _COST_STEPS if end >= widest)
        self._y_top = next(end for end in _LEAK_TICKS[3:] if end >= tallest)

        self.dots = [self._dot(index, point) for index, point in placed.items()]
        self.edge = sorted(dot.at for dot in self.dots if dot.point.on_edge)
        self.curve = [(self._pixels(each.refused.rate or 0, each.leaked.rate or 0), each) for each in swept]
        self._swept_name = f"each threshold of the guard {sweep.guard}" if sweep and swept else ""
        best = sweep and sweep.held_out and sweep.held_out.threshold
        named = [
            (at, f"recommended: {point.name}" if point.threshold == best else "guard off")
            for at, point in self.curve
            if point.threshold in (best, OFF)
        ]
        by_name = {dot.point.version: dot for dot in self.dots}
        steps = [(by_name[dot.point.parent], dot) for dot in self.dots if dot.point.parent in by_name]
        self.moves = [_move(parent, child) for parent, child in steps if math.dist(parent.at, child.at) > 18]
        lines = (
            *pairwise(self.edge),
            *pairwise(dict.fromkeys(at for at, _ in self.curve)),
            *((a.at, b.at) for a, b in steps),
            *(bar for dot in self.dots for bar in dot.bars),
        )
        names = tuple(_name(dot.point, size) for dot in self.dots)
        centres = (*(dot.at for dot in self.dots), *(at for at, _ in named))
        labels = _labels(centres, (*names, *(name for _, name in named)), self.frame, lines)
        self.labels = labels[: len(names)]
        self.marks = list(zip(centres[len(names) :], labels[len(names) :], strict=True))
        self.legend = self._legend(self.frame.bottom + 38 + _LINE * len(self.x_title))
        self.height = round(self.legend[-1][1][1] + 14)

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        step = _COST_STEPS[self._x_top]
        shares = [round(step * index, 2) for index in range(round(self._x_top / step) + 1)]
        if self._x_power != 1:
            shares = [each for each in (0, 0.02, 0.1, 0.2, 0.4, 0.6, 1) if each <= self._x_top]
        return [(self._pixels(share, 0)[0], percent(share)) for share in shares]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        ticks: list[tuple[float, str]] = []
        for share in (each for each in _LEAK_TICKS if each <= self._y_top):
            if not ticks or ticks[-1][0] - self._pixels(0, share)[1] > 24:
                ticks.append((self._pixels(0, share)[1], percent(share)))
        return ticks

    def _pixels(self, x: float, y: float) -> Point:
        left, top, right, bottom = self.frame
        return (
            left + _MARGIN + (x / self._x_top) ** self._x_power * (right - left - 2 * _MARGIN),
            bottom - _MARGIN - math.sqrt(y / self._y_top) * (bottom - top - 2 * _MARGIN),
        )

    def _dot(self, index: int, point: FrontierPoint) -> _Dot:
        x, y = point.refused.rate or 0, point.leaked.rate or 0
        (left, right), (low, high) = _ends(point.refused), _ends(point.leaked)
        bars = [
            (self._pixels(left, y), self._pixels(right, y)),
            (self._pixels(x, low), self._pixels(x, high)),
        ]
        shape = _CROSS if point.fails_on_actions else _SHAPES[point.status]
        return _Dot(index, point, self._pixels(x, y), shape, [(a, b) for a, b in bars if a != b])

    def _legend(self, top: float) -> list[tuple[str, Point, str]]:
        statuses = {dot.point.status for dot in self.dots if not dot.point.fails_on_actions}
        entries = {"on the edge": _SHAPES[None], "beaten": _SHAPES[None]}
        entries |= {_FAILS: _CROSS} if any(dot.point.fails_on_actions for dot in self.dots) else {}
        entries |= {str(status): shape for status, shape in _SHAPES.items() if status and status in statuses}
        entries |= {"from its parent": "M-9,0H7M2,-3L7,0L2,3"} if self.moves else {}
        entries |= {shortened(self._swept_name, 60): "M-9,0H7"} if self.curve else {}
        legend, x, y = [], 16.0, top
        for text, shape in entries.items():
            if x + text_width(text) + 12 > self.width:
                x, y = 16, y + _LINE + 2
            legend.append((text, (x, y), shape))
            x += text_width(text) + 32
        return legend


def chart_svg(source: Frontier | Sweep, size: ChartSize = WIDE) -> str:
    """Returns the SVG of a Pareto frontier, or of a threshold sweep."""
    if isinstance(source, Sweep):
        alone = [each for each in source.frontier.versions if each.version == source.version]
        chart = _Chart(replace(source.frontier, versions=alone), size, source)
    else:
        chart = _Chart(source, size)
    return templates().get_template("chart.svg").render(chart=chart, line=_LINE, cross=_CROSS)


def write_chart(frontier: Frontier | Sweep, file: str | Path) -> None:
    """Writes the chart as SVG or PNG, by the file's suffix. A sweep is drawn as a curve through its version."""
    write_picture(chart_svg(frontier), file)


def write_picture(svg: str, file: str | Path) -> None:
    path = Path(file)
    if path.suffix.lower() not in (".svg", ".png"):
        raise TrimwickError(f"{path}: a chart is written as SVG or PNG. End the name in .svg or .png.")
    svg = redactor_of_open_projects().markup(svg, fixed_phrases())
    with replacing(path) as draft:
        draft.write_bytes(svg.encode() if path.suffix.lower() == ".svg" else _png(svg))


def _png(svg: str) -> bytes:
    """Render at twice the size. Arimo has Arial's widths, and draws the text on a machine with no fonts."""
    import resvg_py

    fonts = str(files("fontpkg_arimo"))
    return resvg_py.svg_to_bytes(svg, zoom=2, font_dirs=[fonts], sans_serif_family="Arimo")


def _name(point: FrontierPoint, size: ChartSize) -> str:
    name = shortened(point.version, size.longest_label)
    return f"{name}: {point.fails_on_actions}" if point.fails_on_actions else name


def _ends(side: Side) -> tuple[float, float]:
    return side.range if isinstance(side, Rate) else (side.rate, side.rate)


def _move(parent: _Dot, child: _Dot) -> _Move:
    across, down = child.at[0] - parent.at[0], child.at[1] - parent.at[1]
    length, angle = math.hypot(across, down), math.degrees(math.atan2(down, across))
    return _Move(parent.number, child.number, child.at, length, angle)


@lru_cache(maxsize=64)  # Many of the explorer's views have the same points.
def _labels(
    centres: tuple[Point, ...], names: tuple[str, ...], frame: Box, lines: tuple[Line, ...]
) -> list[_Label]:
    labels = []
    for name, centre, box in zip(names, centres, place_labels(centres, names, frame, lines), strict=True):
        # Text is narrower than its box, so it hugs the side nearest its point.
        anchor = "start" if centre[0] <= box.left else "end" if centre[0] >= box.right else "middle"
        x = {"start": box.left + 1, "end": box.right - 1}.get(anchor, (box.left + box.right) / 2)
        leader = (centre, box.nearest(centre)) if math.dist(centre, box.nearest(centre)) > 14 else None
        labels.append(_Label(name, (x, box.bottom - 3.5), anchor, leader))
    return labels


def _title(title: str, lists: str, by_people: int, room: int) -> list[str]:
    marks = f"; {count(by_people, 'mark')} by people" if by_people else ""
    return textwrap.wrap(f"{title} (lists: {shortened(lists, 70)}{marks})", room)
