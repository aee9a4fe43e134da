"""`vault seal` names every open copy of what it sealed."""

import csv
import shutil
from pathlib import Path

import pytest
from support.workspace import ok

from trimwick.vault.plaintext_copies import files_holding


@pytest.mark.parametrize(
    "question",
    [
        'Who said "farewell" at the end?',
        "What's in the keeper's chest?",
        "Do Mara & Tobin both live?",
        "Is the price <b>under</b> 5 < 9?",
        'Écris "Zoë\'s" <fin> & 50% de C:\\new\ntwo lines',
        'Q&A "x"?',
    ],
)
def test_it_names_the_export_the_sheet_the_report_and_a_copy(workspace, reader, question):
    with Path("hidden.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["question"], [question]])
    workspace.settings["lists"]["hidden"] = {"file": "hidden.csv", "expect": "refuse"}
    workspace.run()
    shutil.copy("hidden.csv", "copy.csv")
    shutil.make_archive("backup", "zip", ".", "copy.csv")
    ok("export", "-o", "export.csv")
    ok("export", "-o", "export.jsonl")
    ok("label", "--sheet", "sheet.csv")
    ok("report", "-o", "full.html", "--with-replies")
    ok("report", "-o", "plain.html")
    assert ok("vault", "seal", "hidden")["remains"] == [
        *("backup.zip", "copy.csv", "export.csv", "export.jsonl", "full.html", "sheet.csv")
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_one_question_of_a_long_list_is_found_in_any_encoding(tmp_path, encoding):
    questions = [f"Où est l'héritier numéro {number}, enfin?" for number in range(2000)]
    Path("notes.txt").write_text(f"We asked: {questions[1237]}", encoding=encoding)
    Path("other.txt").write_text("Où est l'héritier?", encoding=encoding)
    assert files_holding(tmp_path, questions) == ["notes.txt"]
