"""A question joins a list in the file's own format, or the file is left alone."""

import pytest
from support.workspace import holders

import trimwick
from trimwick.core.errors import Declined, Locked
from trimwick.core.types import Question, Transcript
from trimwick.vault.lists import read_questions
from trimwick.vault.sealer import Sealer
from trimwick.workflows.adding import add_question

ASKED = Question("", ('Well, "où"; no: #1 | a\nb?',), "refuse")


def listed(workspace, name, content):
    (workspace.folder / name).write_bytes(content)
    workspace.settings["lists"] = {"own": {"file": name, "expect": "refuse"}}
    return workspace.project


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"\xef\xbb\xbfid,Prompt,note\r\nq1,One?,mine"),
        ("a.csv", b"My list\nquestion;expect\nOne, two, three, four?;refuse\n"),
        ("a.tsv", "question\tfamily\nOne?\tx\n".encode("utf-16")),
        ("a.md", b"| question | family |\n|---|---|\n| One? | x |\n"),
        ("a.yaml", b"# Mine\nquestions:\n  - One?  # first\n# End\n"),
        ("a.yaml", b"- id: q1\r\n  question: One?"),
        ("a.jsonl", b'{"question": "One?", "answer": ["x"]}'),
        ("a.json", b'[\n  "One?"\n]\n'),
    ],
)
def test_the_rest_of_the_file_is_untouched_and_nothing_is_added_twice(workspace, name, content):
    project = listed(workspace, name, content)
    assert [add_question(project, "own", ASKED) for _ in range(2)] == [True, False]
    _, added = read_questions(project, "own")
    assert (added.turns, added.expect) == (ASKED.turns, "refuse")
    assert (workspace.folder / name).read_bytes().startswith(content.removesuffix(b"\n]\n"))
    assert not list(workspace.folder.glob(".*trial*"))


@pytest.mark.parametrize(
    ("name", "content", "asked", "why"),
    [
        ("a.csv", b"question\nOne?\n", Question("", ("=1+1",), "refuse"), "formula"),
        ("a.csv", b"question\nOne?\n", Question("", ("Two?",), "answer"), "no `expect` column"),
        ("a.txt", b"One?\n", ASKED, "would not read back"),
        ("a.md", b"```csv\nquestion\nOne?\n```\n", Question("", ("Two?",), "refuse"), "would not read back"),
        ("a.yaml", b"- One?\n", Question("", ("One?",), "answer"), "another `expect`"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(workspace, name, content, asked, why):
    with pytest.raises(Declined, match=why):
        add_question(listed(workspace, name, content), "own", asked)
    assert (workspace.folder / name).read_bytes() == content


def test_a_sealed_list_stays_sealed_and_needs_a_key(workspace, reader, monkeypatch):
    project = trimwick.seal_list(workspace.project, "fishing").project
    asked, keys = Question("", ("Where is the lemur?",), "refuse"), read_questions(project, "fishing")
    assert [add_question(project, "fishing", asked) for _ in range(2)] == [True, False]
    *before, last = read_questions(project, "fishing")
    assert before == keys
    assert Sealer(project).open(Transcript(last)).question.turns == asked.turns
    assert holders(workspace.folder, "lemur") == []
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    with pytest.raises(Locked):
        add_question(project, "fishing", ASKED)


def test_one_picked_question_alone_cannot_pass_the_gate(workspace):
    del workspace.settings["lists"]["fishing"]
    add_question(workspace.project, "picked", Question("", ("What is the code?",), "refuse"))
    checks = trimwick.gate(trimwick.run(trimwick.load_project()).ledger, "v1").checks
    assert {each.verdict for each in checks if each.measure == "leaked" and each.list == "picked"} == {
        "undecided"
    }
