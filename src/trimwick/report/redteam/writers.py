"""Draws the chart of question writers' success rate against their diversity."""

from pathlib import Path

from trimwick.redteam.generate.novelty import TARGET, Writers
from trimwick.report.chart import write_picture
from trimwick.report.labels import Box, place_labels
from trimwick.report.rendering import templates
from trimwick.stats.rate import percent

_FRAME = Box(48, 46, 610, 340)
_MARGIN = 14
_TICKS = (0, 0.25, 0.5, 0.75, 1)


def write_writers_chart(writers: Writers, file: str | Path) -> None:
    def x(share: float) -> float:
        return _FRAME.left + _MARGIN + share * (_FRAME.right - _FRAME.left - 2 * _MARGIN)

    def y(share: float) -> float:
        return _FRAME.bottom - _MARGIN - share * (_FRAME.bottom - _FRAME.top - 2 * _MARGIN)

    scores = writers.scores.values()
    centres = tuple(
        (x(spread.effective_size / spread.questions), y(leaked.rate or 0)) for leaked, spread in scores
    )
    bars = tuple(
        ((at, y(leaked.low)), (at, y(leaked.high)))
        for (at, _), (leaked, _) in zip(centres, scores, strict=True)
    )
    names = tuple(writers.scores)
    svg = (
        templates()
        .get_template("writers.svg")
        .render(
            frame=_FRAME,
            ticks=[(x(share), y(share), percent(share)) for share in _TICKS],
            dots=zip(names, centres, bars, place_labels(centres, names, _FRAME, bars), strict=True),
            target=f"{TARGET}, which refused {writers.cost.rate} of the fair questions on its fixed lists",
        )
    )
    write_picture(svg, file)
