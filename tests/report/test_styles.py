import re
from itertools import product

import pytest

from trimwick.report.rendering import templates

STATES = ("pass", "fail", "undecided", "edge")


def tokens(scheme):
    blocks = re.findall(r":root \{(.*?)\}", templates().get_template("report.css").render(), re.DOTALL)
    light, dark = (dict(re.findall(r"--([\w-]+): (#[0-9a-f]{6})", block)) for block in blocks)
    assert light.keys() == dark.keys()
    return {"light": light, "dark": dark}[scheme]


def contrast(*colours):
    """WCAG 2's contrast ratio."""

    def luminance(colour):
        channels = (each / 255 for each in bytes.fromhex(colour[1:]))
        linear = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels)
        return sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_colour_meets_wcag_aa_on_every_background(scheme):
    assert contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.01)
    colours = tokens(scheme)
    backgrounds = ("paper", "tint", *(f"{state}-tint" for state in STATES))
    text = [*product(("ink", "muted", *STATES), backgrounds), ("ink", "mark"), ("sweep", "paper")]
    shapes = [("line", "paper"), ("line", "tint"), ("edge", "grid")]
    for pairs, least in ((text, 4.5), (shapes, 3)):
        assert [pair for pair in pairs if contrast(*map(colours.get, pair)) < least] == []


def test_every_table_gives_its_cells_their_columns_titles():
    table = templates().from_string(
        "<table><thead><tr><th>Name</th><th>{{ title }}<small>more</small></th><th></th><th>Last</th></tr></thead>"
        '<tr><th>a</th><td data-verbatim="">{{ title }}</td><td>b</td><td data-title="Own">c</td></tr>'
        '<tr><td colspan="3">d</td><td>e</td></tr></table><table><tr><td>f</td></tr></table>'
    )
    assert re.findall("<td.*?>", table.render(title='"<td>')) == [
        '<td data-title="&#34;&lt;td&gt;" data-verbatim="">',
        "<td>",
        '<td data-title="Own">',
        '<td colspan="3">',
        '<td data-title="Last">',
        "<td>",
    ]
