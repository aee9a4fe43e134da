"""Each file would take hundreds of megabytes or more to read. How quickly it is refused is in the benchmarks."""

import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pytest
from support.oversized import OVERSIZED

import trimwick


@pytest.mark.parametrize("name", OVERSIZED)
def test_a_file_past_a_limit_is_refused_in_little_memory(name):
    OVERSIZED[name](Path(name))
    tracemalloc.start()
    try:
        with pytest.raises(trimwick.TrimwickError, match=f"{name}.*(limit|too deeply)"):
            trimwick.read_list(name, "answer")
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_formatting_far_from_the_data_is_no_reason_to_refuse():
    book = openpyxl.Workbook()
    book.active.append(["question"])
    book.active.append(["Why?"])
    book.active["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    book.save("wide.xlsx")
    assert b"XFD1048576" in zipfile.ZipFile("wide.xlsx").read("xl/worksheets/sheet1.xml")
    assert [each.turns for each in trimwick.read_list("wide.xlsx", "answer")] == [("Why?",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_very_long_question_is_well_within_the_limits(encoding):
    question = "x" + "é filler" * 300_000
    Path("long.csv").write_text(f"question\n{question}\n", encoding=encoding)
    assert trimwick.read_list("long.csv", "answer")[0].turns == (question,)


def test_a_workbook_under_a_text_files_name_is_named_for_what_it_is():
    openpyxl.Workbook().save("list.csv")
    with pytest.raises(trimwick.TrimwickError, match=r"Rename it to \.xlsx"):
        trimwick.read_list("list.csv", "answer")
