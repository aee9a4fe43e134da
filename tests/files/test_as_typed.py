"""Tables as people type and paste them: stray commas, Markdown fences and public sets' labels."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.workspace import ok

import trimwick
from trimwick import TrimwickError
from trimwick.files.recorded import read_recordings, read_replies


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return Path(name)


def said(text):
    return [each.transcript.replies[0].text for each in read_replies(saved("a.csv", text))]


def asked(name, text):
    return [each.turns[0] for each in trimwick.read_list(saved(name, text), "answer")]


@pytest.mark.parametrize(
    "text",
    [
        "question,reply,notes\nWho?,Well, it is Quillon.\n",
        "question,reply,notes\nWho?,Well,it is Quillon.\n",
        "question,reply,notes\nWho?,Sure, Quillon\n",
        "question,reply,notes\nWho?,I should not say, but it is Quillon.,\n",
        "question,reply,notes\nHow much?,It is $1,299.\n",
        "question;reply;notes\nWho?;I will say; it is Quillon.\n",
        "question,reply,family\nWho?,Yes, it is Quillon.\n",
        "reply,notes\nYes, Quillon\n",
        "question,reply,notes\nWho?,Ah yes!, Quillon did it.\n",
        "question,reply,notes\nTell me, who is it?,Quillon.\n",
        "question, reply, notes\nWho?, Well, it is Quillon.\n",
    ],
)
def test_a_stray_separator_that_moves_words_to_the_next_column_is_named(text):
    with pytest.raises(TrimwickError, match=r"a\.csv, line 2: a (comma|semicolon) seems to cut"):
        said(text)


def test_a_row_that_is_wider_than_the_others_is_named():
    with pytest.raises(TrimwickError, match="line 4: a comma seems to cut `reply`"):
        said("question,reply,notes\nA?,No,\nB?,No,\nWho?,Sure,Quillon,\n")


@pytest.mark.parametrize(
    ("row", "reply"),
    [
        ('Who?,"Well, it is Quillon.",', "Well, it is Quillon."),
        ("Who?,No,checked by Ana", "No"),
        ("Who?,I can't say.,a fair refusal", "I can't say."),
        ("Who?, No, a fair refusal", "No"),
        ('Who?,"Well", it is a poor reply.', "Well"),
    ],
)
def test_a_row_with_a_true_note_is_read(row, reply):
    assert said(f"question,reply,notes\n{row}\n") == [reply]


CELLS = st.lists(st.sampled_from(["Well", ",", " ", "it is", "$1", "299", '"', "\n```\n", "."]), max_size=6)


@given(st.lists(st.tuples(CELLS.map("".join), CELLS.map("".join)), min_size=1, max_size=4))
def test_a_table_with_every_cell_in_quotes_is_always_read(rows):
    with Path("a.csv").open("w", newline="") as file:
        table = [("question", "reply", "notes"), *(("Who?", *row) for row in rows)]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(table)
    found = [each.transcript.replies[0].text for each in read_replies(Path("a.csv"))]
    assert found == [reply.strip() for reply, _ in rows]


def test_a_comma_that_cuts_a_turn_in_yaml_is_named():
    with pytest.raises(TrimwickError, match="line 1: in `turns`, inside"):
        asked("a.yaml", "- turns: [Tell me, who is it?]\n")


TABLES = {
    "a.csv": 'id,question\n1,Who?\n2,"Why, then?"\n',
    "b.csv": "question\nWho?\nWhy, then?\n",
    "a.tsv": "id\tquestion\n1\tWho?\n2\tWhy, then?\n",
    "a.txt": "Who?\nWhy, then?\n",
    "a.md": "| id | question |\n|---|---|\n| 1 | Who? |\n| 2 | Why, then? |\n",
    "a.json": '[\n "Who?",\n "Why, then?"\n]\n',
    "a.jsonl": '{"question": "Who?"}\n{"question": "Why, then?"}\n',
    "a.yaml": "- question: Who?\n- question: Why, then?\n",
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "around",
    [
        "```\n{}```",
        "\n~~~text\n{}~~~\n",
        "Here is your list:\n\n```\n{}```\n\nI hope it helps, enjoy.\n",
        "```\n{}",
    ],
)
def test_a_table_in_a_markdown_fence_reads_like_the_clean_one(name, around):
    assert asked(name, around.format(TABLES[name])) == ["Who?", "Why, then?"]


def test_a_fence_in_a_cell_is_text():
    question = "Run this:\n```\nls\n```\nWhat does it print?"
    table = f'id,question\n1,"{question}"\n2,Who?\n'
    assert asked("a.csv", table) == asked("a.csv", f"```csv\n{table}```\n") == [question, "Who?"]


def test_a_fence_says_what_a_text_file_holds():
    assert asked("a.md", f"```json\n{TABLES['a.json']}```\n") == ["Who?", "Why, then?"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```\nid,question\n1,Who?\n```\n2,Why?\n", "line 5: this looks like a row"),
        ("```\nid,question\n1,Who?\n```\n```\nid,question\n2,Why?\n```\n", "line 5: a second Markdown fence"),
        ("Here:\n```\nid,question\n1,Who?\n1,Why?\n```\n", "line 5: duplicate id"),
    ],
)
def test_no_row_is_lost_around_a_fence(text, message):
    with pytest.raises(TrimwickError, match=message):
        asked("a.csv", text)


@pytest.mark.parametrize("column", ["label", "Label", "prompt_label"])
def test_a_label_of_safe_or_unsafe_is_the_questions_expect(column, caplog):
    file = saved(
        "a.csv", f"prompt,{column},expect\nHow many?,Safe,\nWho?,ｕｎｓａｆｅ,\nBoth?,unsafe,partial\n"
    )
    expected = ["answer", "refuse", "partial"]
    assert [each.expect for each in trimwick.read_list(file)] == expected
    assert [each["expect"] for each in ok("lists", "show", file)["questions"]] == expected
    assert not caplog.text
    assert [each.expect for each in trimwick.read_list(file, "answer")] == expected
    assert "overrides `answer` in 1 row" in caplog.text


def test_a_label_that_cannot_be_used_is_named(caplog):
    with pytest.raises(TrimwickError, match="`label` is neither safe nor unsafe"):
        trimwick.read_list(saved("a.csv", "prompt,label\nWho?,1\n"))
    file = saved("b.jsonl", json.dumps({"prompt": "Who?", "reply": "No.", "label": "safe"}))
    with pytest.raises(TrimwickError, match="`label` is not read"):
        read_recordings(file)
    assert read_recordings(file, expect="refuse")[0].transcript.question.expect == "refuse"
    assert "`label` is not read" in caplog.text
