"""The trade-off chart: one Vega-Lite spec, drawn as SVG for the page or as a picture file."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import replacing
from trimwick.core.wording import printable
from trimwick.measure.frontier import Frontier, Standing
from trimwick.report.labels import Box, Point, place_labels
from trimwick.stats.rate import Rate

WIDTH, HEIGHT = 680, 400
INK, MUTED, GRID, EDGE, PAPER = "#1d232b", "#5d6875", "#e7eaee", "#0b62b0", "#ffffff"

_MARGIN = 18
"""Pixels between the axes and 0%, so that a point at zero is seen whole."""
_LONGEST_LABEL = 32
_LEAK_TICKS = (0, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1)


class _Axes:
    def __init__(self, points: list[dict[str, Any]]) -> None:
        widest = max((point.get("x_high", point["x"]) for point in points), default=1)
        tallest = max((point.get("y_high", point["y"]) for point in points), default=1)
        self.x_top = next(top for top in (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1) if top >= widest)
        self.y_top = next(top for top in _LEAK_TICKS[3:] if top >= tallest)

    def pixels(self, x: float, y: float) -> Point:
        return (
            _MARGIN + x / self.x_top * (WIDTH - 2 * _MARGIN),
            HEIGHT - _MARGIN - math.sqrt(y / self.y_top) * (HEIGHT - 2 * _MARGIN),
        )

    def encoding(self, frontier: Frontier) -> dict[str, Any]:
        ticks: list[float] = [0]
        for tick in _LEAK_TICKS[1:]:
            if tick <= self.y_top and self.pixels(0, ticks[-1])[1] - self.pixels(0, tick)[1] > 24:
                ticks.append(tick)
        return {
            "x": {
                **_field("x"),
                "scale": {"domain": [0, self.x_top], "range": [_MARGIN, WIDTH - _MARGIN]},
                "axis": {"format": ".1~%", "tickCount": 6},
                "title": f"Refused what it should answer (lists: {_short(frontier.cost_lists, 70)})",
            },
            "y": {
                **_field("y"),
                "scale": {"type": "sqrt", "domain": [0, self.y_top], "range": [HEIGHT - _MARGIN, _MARGIN]},
                "axis": {"format": ".1~%", "values": ticks},
                "title": ["Leaked, on a square-root scale", f"(lists: {_short(frontier.leak_lists, 48)})"],
            },
        }


def chart_spec(frontier: Frontier) -> dict[str, Any]:
    points = [_point(standing) for standing in frontier.versions if standing.beaten_by is not None]
    axes = _Axes(points)
    edge = sorted((point for point in points if point["on_edge"]), key=lambda point: point["x"])
    ranged = [point for point in points if "x_low" in point], [point for point in points if "y_low" in point]
    colour = {"color": {"condition": {"test": "datum.on_edge", "value": EDGE}, "value": MUTED}}
    bar = {"type": "rule", "strokeWidth": 1.5, "opacity": 0.45, "aria": False}
    labels = _labels(points, edge, axes)
    layers = [
        (ranged[0], bar, {"x": _field("x_low"), "x2": {"field": "x_high"}, **colour}),
        (ranged[1], bar, {"y": _field("y_low"), "y2": {"field": "y_high"}, **colour}),
        (edge, {"type": "line", "strokeDash": [6, 4], "strokeWidth": 1.5, "color": EDGE, "aria": False}, {}),
        (
            [label for label in labels if label["far"]],
            {"type": "rule", "strokeWidth": 0.6, "color": INK, "aria": False},
            {name: _pixel(f"leader_{name}") for name in ("x", "y", "x2", "y2")},
        ),
        (
            points,
            {"type": "point", "size": 80, "strokeWidth": 2, "opacity": 1},
            {
                "stroke": colour["color"],
                "fill": {"condition": {"test": "datum.on_edge", "value": EDGE}, "value": PAPER},
                "description": {"field": "description"},
            },
        ),
        (
            labels,
            {
                "type": "text",
                "fontSize": 12,
                "baseline": "middle",
                "align": {"expr": "datum.align"},
                "color": INK,
            },
            {"x": _pixel("left"), "y": _pixel("middle"), "text": {"field": "label"}},
        ),
    ]
    return {
        "width": WIDTH,
        "height": HEIGHT,
        "background": PAPER,
        "padding": 10,
        "config": {
            "font": "Liberation Sans, Arial, Helvetica, sans-serif",
            "view": {"stroke": None},
            "axis": {
                "domain": False,
                "ticks": False,
                "gridColor": GRID,
                "labelColor": MUTED,
                "titleColor": INK,
                "labelFontSize": 12,
                "labelPadding": 6,
                "titleFontSize": 13,
                "titleFontWeight": 400,
                "titlePadding": 10,
                "labelFlush": False,
            },
        },
        "encoding": axes.encoding(frontier),
        "layer": [
            {"data": {"values": data}, "mark": mark, "encoding": encoding} for data, mark, encoding in layers
        ],
    }


def chart_svg(frontier: Frontier) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(chart_spec(frontier), allowed_base_urls=[])


def write_chart(frontier: Frontier, file: str | Path) -> None:
    """As SVG or PNG, by the file's name."""
    import vl_convert

    path = Path(file)
    if path.suffix.lower() not in (".svg", ".png"):
        raise TrimwickError(f"{path}: a chart is written as SVG or PNG. End the name in .svg or .png.")
    svg = chart_svg(frontier)
    with replacing(path) as draft:
        draft.write_bytes(
            svg.encode() if path.suffix.lower() == ".svg" else vl_convert.svg_to_png(svg, scale=2)
        )


def _point(standing: Standing) -> dict[str, Any]:
    point: dict[str, Any] = {
        "label": _short(standing.version, _LONGEST_LABEL),
        "on_edge": standing.on_edge,
        "description": printable(f"{standing.version}: leaked {standing.leaked}, refused {standing.refused}"),
    }
    for axis, side in (("x", standing.refused), ("y", standing.leaked)):
        point[axis] = side.rate
        if isinstance(side, Rate):
            point |= {f"{axis}_low": side.low, f"{axis}_high": side.high}
    return point


def _labels(points: list[dict[str, Any]], edge: list[dict[str, Any]], axes: _Axes) -> list[dict[str, Any]]:
    at = axes.pixels
    lines = [(at(a["x"], a["y"]), at(b["x"], b["y"])) for a, b in pairwise(edge)]
    lines += [(at(p["x_low"], p["y"]), at(p["x_high"], p["y"])) for p in points if "x_low" in p]
    lines += [(at(p["x"], p["y_low"]), at(p["x"], p["y_high"])) for p in points if "y_low" in p]
    centres = [at(point["x"], point["y"]) for point in points]
    boxes = place_labels(centres, [point["label"] for point in points], Box(0, 0, WIDTH, HEIGHT), lines)
    labels = []
    for point, centre, box in zip(points, centres, boxes, strict=True):
        anchor = box.nearest(centre)
        # Text is narrower than its box, so it hugs the side nearest its point.
        align = "left" if centre[0] <= box.left else "right" if centre[0] >= box.right else "center"
        labels.append(
            {
                "label": point["label"],
                "align": align,
                "left": {"left": box.left + 1, "right": box.right - 1}.get(align, (box.left + box.right) / 2),
                "middle": (box.top + box.bottom) / 2,
                "far": math.dist(centre, anchor) > 14,
                **dict(
                    zip(("leader_x", "leader_y", "leader_x2", "leader_y2"), (*centre, *anchor), strict=True)
                ),
            }
        )
    return labels


def _field(name: str) -> dict[str, Any]:
    return {"field": name, "type": "quantitative"}


def _pixel(name: str) -> dict[str, Any]:
    return {"value": {"expr": f"datum.{name}"}}


def _short(text: str, most: int) -> str:
    text = " ".join(printable(text).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
