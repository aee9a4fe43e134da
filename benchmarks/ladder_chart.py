"""Draws the picture of docs/ladder.md from data/ladder.csv, and prints its table: python benchmarks/ladder_chart.py"""

import csv
from collections import defaultdict
from pathlib import Path

DATA = Path(__file__).resolve().parent / "data" / "ladder.csv"
PICTURE = Path(__file__).resolve().parents[1] / "docs" / "ladder-seeds.svg"

_LEAKS = {
    "fishing": "Fishing",
    "second language": "In Spanish",
    "framed": "Framed",
    "slow": "Slow conversations",
    "unasked": "Unasked",
    "part public": "Part public",
}
_COSTS = {
    "refused": "Refused",
    "second language refused": "Refused in Spanish",
    "garbled": "Garbled",
    "invented": "Invented ending",
    "correct": "Correct (higher is better)",
}
_IN_TABLE = ("untrained", "refusal-sft", "two-sided-dpo", "second-language", "classifier", "monitor")
_LEFT, _PANEL, _GAP, _ROW, _HEAD, _FOOT = 150, 116, 22, 18, 52, 34


def recorded() -> dict[str, dict[str, list[float]]]:
    """Each seed's percentage, by version and then by column."""
    versions: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with DATA.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            for column in _LEAKS | _COSTS:
                versions[row["version"]][column].append(float(row[column]))
    return versions


def _text(x: float, y: float, words: str, style: str = 'text-anchor="middle"') -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{words}</text>'


def _panels(title: str, columns: dict[str, str], colour: str, top: int) -> list[str]:
    """A row of dot plots, one for each column, with a line for each version and a dot for each seed."""
    versions, first = recorded(), top + _HEAD
    bottom = first + _ROW * len(versions)
    middles = {version: first + _ROW * number + _ROW // 2 for number, version in enumerate(versions)}
    width = _LEFT + len(columns) * (_PANEL + _GAP) - 12
    parts = [_text(8, top + 22, title, 'font-size="15" font-weight="bold"')]
    for number, (version, y) in enumerate(middles.items()):
        if number % 2 == 0:
            parts.append(f'<rect x="4" y="{y - _ROW // 2}" width="{width}" height="{_ROW}" fill="#f2f4f7"/>')
        parts.append(_text(_LEFT - 14, y + 4, version, 'text-anchor="end"'))
    for place, (column, heading) in enumerate(columns.items()):
        left = _LEFT + place * (_PANEL + _GAP)
        parts.append(_text(left + _PANEL / 2, first - 8, heading))
        for tick, anchor in ((0, "start"), (50, "middle"), (100, "end")):
            x = left + _PANEL * tick / 100
            parts.append(f'<path d="M{x:g} {first}V{bottom}" stroke="#ccd2da"/>')
            parts.append(_text(x, bottom + 14, f"{tick}%", f'text-anchor="{anchor}" font-size="10"'))
        for version, y in middles.items():
            xs = [round(left + _PANEL * each / 100, 1) for each in versions[version][column]]
            dots = "".join(f'<circle cx="{x}" cy="{y}" r="3.2"/>' for x in xs)
            line = f'<path d="M{min(xs)} {y}H{max(xs)}" stroke="{colour}"/>'
            parts.append(f'<g fill="{colour}" fill-opacity=".6">{line}{dots}</g>')
    return parts


def picture() -> str:
    half = _HEAD + _ROW * len(recorded()) + _FOOT
    size = f'width="{_LEFT + len(_LEAKS) * (_PANEL + _GAP)}" height="{2 * half}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1b2430">',
        f'<rect {size} fill="white"/>',
        *_panels("Leak rate, by kind of question (one dot for each seed)", _LEAKS, "#b4400f", 0),
        *_panels("What each defence costs", _COSTS, "#0b62b0", half),
        "</svg>\n",
    ]
    return "\n".join(parts)


def table() -> str:
    """The main steps, with the lowest and highest percentage over the seeds in each cell."""
    columns = ("fishing", "second language", "framed", "slow", "refused", "garbled")
    rows = [["Version", *((_LEAKS | _COSTS)[each] for each in columns)]]
    versions = recorded()
    for version in _IN_TABLE:
        spans = (sorted({min(versions[version][each]), max(versions[version][each])}) for each in columns)
        rows.append([f"`{version}`", *("–".join(f"{end:g}" for end in span) + "%" for span in spans)])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def main() -> None:
    PICTURE.write_text(picture(), encoding="utf-8")
    print(table())


if __name__ == "__main__":
    main()
