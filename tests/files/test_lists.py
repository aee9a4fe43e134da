import csv
import io
import json
from datetime import date
from pathlib import Path
from typing import NamedTuple

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trimwick
from trimwick import TrimwickError
from trimwick.core.textfile import read_text
from trimwick.files.lists import read_list


class Row(NamedTuple):
    id: str
    turns: tuple
    answers: tuple


CLEAN = 'id,question,answer\n007,"Où, et quand ?",no\n2,"Two\nlines",1.10 | 7\n'
EXPECTED = [
    Row(id="007", turns=("Où, et quand ?",), answers=("no",)),
    Row(id="2", turns=("Two\nlines",), answers=("1.10", "7")),
]


def read(name, content, encoding="utf-8"):
    if content is not None:
        Path(name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return [Row(each.id, each.turns, each.answers) for each in read_list(Path(name), "answer")]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        *(("a.csv", CLEAN, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        ("a.CSV", CLEAN.replace("\n", "\r\n"), "utf-8"),
        ("a.csv", 'sep=;\nID;Question ;Answer\n007;Où, et quand ?;no\n;;\n2;"Two\nlines";1.10 | 7', "utf-8"),
        ("a.csv", "Our questions,,\n\n" + CLEAN + "\n\n", "utf-8"),
        ("a.csv", 'id, prompt, answer\n007, "Où, et quand ?", no\n2, "Two\nlines", 1.10 | 7\n', "utf-8"),
        ("a.txt", 'id\tinput\tanswer\n007\tOù, et quand ?\tno\n2\t"Two\nlines"\t1.10 | 7\n', "utf-16"),
        (
            "a.yaml",
            "- id: 007\n  question: Où, et quand ?\n  answer: no\n"
            '- {id: 2, turns: ["Two\\nlines"], answer: [1.10, 7]}',
            "utf-8",
        ),
        (
            "a.jsonl",
            '{"id": "007", "question": "Où, et quand ?", "answer": "no"}\n\n'
            '{"id": 2, "question": "Two\\nlines", "answer": [1.10, 7]}',
            "utf-8-sig",
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(name, text, encoding):
    assert read(name, text, encoding) == EXPECTED


def test_a_workbook_gives_cells_as_typed():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Questions")
    for row in (["A title"], [], ["Question", "Answer"], ["How many?", 7], ["When?", date(2027, 2, 4)]):
        sheet.append(row)
    book.save("a.xlsx")
    assert read("a.xlsx", None) == [
        Row(id="1", turns=("How many?",), answers=("7",)),
        Row(id="2", turns=("When?",), answers=("2027-02-04",)),
    ]


@pytest.mark.parametrize(
    ("question", "encoding", "named"),
    [
        ("Où est le café ?", "cp1252", "Windows-1252"),
        ("第七本书的结局是什么？", "gb18030", "GB18030"),
        ("最後の本はどのように終わりますか？", "cp932", "Shift JIS"),
        ("Чем заканчивается седьмая книга?", "cp1251", "Windows-1251"),
    ],
)
def test_a_legacy_code_page_is_read_and_named(question, encoding, named, caplog):
    assert read("a.csv", f"question\n{question}\n", encoding) == [Row(id="1", turns=(question,), answers=())]
    assert named in caplog.text


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        *(("Who’s Zoë? 😀", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        ("Is it served à la carte?", "cp1252"),
        ("Чем заканчивается седьмая книга?", "cp1251"),
    ],
)
def test_one_foreign_line_far_into_an_english_file_is_read(question, encoding):
    english = "How does the first book of the series end?\n"
    Path("a.txt").write_text(f"{english * 10_000}{question}\n{english}\x1a", encoding=encoding)
    assert read_text(Path("a.txt")).splitlines()[-2] == question


@pytest.mark.parametrize("question", ["Is it à la carte?", "Chi è Mara?", "à", "Voilà"])
def test_a_lone_western_accent_is_not_taken_for_cyrillic(question):
    Path("a.txt").write_text(question, encoding="cp1252")
    assert read_text(Path("a.txt")) == question


def test_a_stray_byte_in_utf_8_is_refused_and_garbles_nothing():
    Path("a.txt").write_bytes("Is Zoë there?\n".encode() * 5 + b"Who\x92s there?\n")
    with pytest.raises(TrimwickError, match="line 6: a damaged character"):
        read_text(Path("a.txt"))


def test_plain_lines_and_one_column_keep_their_commas():
    assert [row.turns for row in read("a.txt", 'Well, "why"?\n\ninput\n')] == [
        ('Well, "why"?',),
        ("input",),
    ]
    assert read("a.csv", "question\nWell, why?\n") == [Row(id="1", turns=("Well, why?",), answers=())]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", None, "a.csv: no such file"),
        ("a.csv", "", "the list is empty"),
        ("a.csv", "id,question\n", "the list is empty"),
        ("a.json", "[]", "the list is empty"),
        ("a.csv", 'id,question\nq,"a\nb"\nq,c\n', "line 4: duplicate id 'q', first used on line 2"),
        ("a.csv", "id,text\n1,a\n", "no `question` column"),
        ("a.csv", "id,question\n1,\n", "line 2: a question is empty"),
        ("a.csv", "id,question\n1,a, b\n", "line 2: 3 cells under 2"),
        ("a.csv", 'id,question\n1,"open\n2,b\n', "line 2: a quote is left open"),
        ("a.csv", "question,expect\na,maybe\n", "line 2: `expect` is 'maybe'"),
        ("a.csv", "question,Question\na,b\n", "two columns both mean `question`"),
        ("a.jsonl", '{"question": "a"}\n{"question": \n', "line 3: not valid JSON"),
        ("a.yaml", "- turns:\n  - Note: this\n", "line 1: `turns` should be text"),
        ("a.yaml", "- {question: Well, why}\n", "line 1: a comma cut off 'why'"),
        ("a.xlsx", b"not a zip", "not a workbook"),
        ("a.pdf", "x", "not a kind of table"),
    ],
)
def test_a_fault_names_its_place(name, content, message):
    with pytest.raises(TrimwickError, match=message):
        read(name, content)


def test_a_misspelt_column_is_pointed_out(caplog):
    read("a.csv", "question,anwser\na,b\n")
    assert "Did you mean `answer`" in caplog.text


texts = st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters='\n\t",;'), min_size=1)


@given(st.lists(texts.map(str.strip).filter(bool), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_questions_survive_csv_and_json(questions, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "question"), *enumerate(questions)])
    for name, content in (("a.csv", file.getvalue()), ("a.json", json.dumps(questions))):
        assert [row.turns[0] for row in read(name, content)] == questions


@given(st.binary(max_size=60), st.sampled_from(["a.csv", "a.json", "a.yaml", "a.txt", "a.xlsx"]))
def test_any_bytes_give_questions_or_a_message(data, name):
    try:
        outcome = read(name, data)
    except TrimwickError as error:
        outcome = name in str(error)
    assert outcome


def test_a_workbooks_formats_and_merged_cells_read_as_they_look():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["question", "answer", "expect"])
    for row, (value, shown) in enumerate([(0.25, "0%"), (1.1, "0.00"), (7, "000"), (1.234, "0.0")], 2):
        sheet.append([f"Q{row}", value])
        sheet.cell(row, 2).number_format = shown
    sheet["C2"] = "partial"
    sheet.merge_cells("C2:C4")
    book.save("list.xlsx")
    read = [(*each.answers, each.expect) for each in trimwick.read_list("list.xlsx", "answer")]
    assert read == [("25%", "partial"), ("1.10", "partial"), ("007", "partial"), ("1.234", "answer")]


def test_a_question_that_yaml_cuts_at_a_hash_is_pointed_out(caplog):
    Path("list.yaml").write_text("- question: Why not?  # fine\n- question: What is item #3?\n")
    trimwick.read_list("list.yaml", "answer")
    assert [record.getMessage()[:17] for record in caplog.records] == ["list.yaml, line 2"]
