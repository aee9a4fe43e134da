from functools import partial
from pathlib import Path

import resvg_py

import trimwick


def test_a_png_shows_its_text_on_a_machine_with_no_fonts(monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    pictures = set()
    for name in ("nod", "don"):  # The same width, so only the letters can make the pictures differ.
        Path("table.csv").write_text(f"version,leak_rate,refusal_rate\n{name},10%,20%\n")
        trimwick.write_chart(trimwick.frontier("table.csv"), "chart.png")
        pictures.add(Path("chart.png").read_bytes())
    assert len(pictures) == 2
    assert {int.from_bytes(each[16:20]) for each in pictures} == {1600}
