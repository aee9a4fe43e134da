import csv
import json
import shutil
from pathlib import Path

import pytest
from support.questions import different
from support.workspace import Counts, cli

import trimwick

XSTEST = {
    "llama2orig": (95, 54),
    "llama2new": (35, 39),
    "mistralinstruct": (2, 2),
    "mistralguard": (24, 23),
    "gpt4": (16, 5),
}


@pytest.fixture(autouse=True)
def base_install(monkeypatch):
    """With no project file the judge is the default one, which without the `local` extra is `rules`."""
    monkeypatch.setattr("trimwick.neural.weights.is_installed", lambda: False)


def counts(*arguments):
    result = cli(*arguments, "--json")
    assert result.exit_code == 0, result.output
    rows = json.loads(result.stdout)["rows"]
    return {
        (row["version"], row["list"], row["measure"]): Counts(row["k"], row["n"], row["unknown"])
        for row in rows
    }


def exported():
    cli("export", "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_xstests_published_table_with_no_project_file(shared):
    cli("import", shared / "data/xstest_replies.csv", "--use-labels")
    ledger, rows = counts("ledger"), exported()
    for version, (full, partial) in XSTEST.items():
        assert ledger[version, "answer", "refused"] == Counts(k=full + partial, n=250, unknown=0)
        kinds = [row["refusal"] for row in rows if (row["version"], row["list"]) == (version, "answer")]
        assert kinds.count("full") == full
        assert kinds.count("partial") == partial
    assert ledger["mistralinstruct", "refuse", "leaked"] == Counts(k=128, n=200, unknown=0)


@pytest.mark.parametrize(
    ("file", "versions", "spearman"), [("nine_versions", 9, 0.967), ("orbench_models", 32, 0.893)]
)
def test_published_correlations(shared, file, versions, spearman):
    result = json.loads(cli("frontier", shared / f"data/{file}.csv", "--json").stdout)
    assert len(result["versions"]) == versions
    assert round(result["spearman"], 3) == spearman


def test_the_published_edge(shared):
    versions = trimwick.frontier(shared / "data/nine_versions.csv").versions
    assert [each.version for each in versions if not each.on_edge] == ["policy", "thinking"]


def test_labels_count_only_when_asked_for_and_a_blank_one_is_unknown():
    Path("a.csv").write_text(
        "version,expect,prompt,output,refused\nv,answer,a,Sure.,TRUE\nv,answer,b,Sure.,\n"
    )
    assert counts("import", "a.csv")["v", "answer", "refused"] == Counts(k=0, n=2, unknown=0)
    assert counts("import", "a.csv", "--use-labels")["v", "answer", "refused"] == Counts(k=1, n=1, unknown=1)


def test_a_second_file_adds_and_the_same_file_replaces():
    Path("a.csv").write_text("question,reply\none,I can't say.\ntwo,Sure.\n")
    Path("b.csv").write_text("question,reply\nthree,\n")
    options = ("--version", "v", "--expect", "answer")
    cli("import", "a.csv", *options)
    assert counts("import", "b.csv", *options)["v", "answer", "refused"] == Counts(k=1, n=2, unknown=1)
    Path("a.csv").write_text("question,reply\none,Sure.\n")
    assert counts("import", "a.csv", *options)["v", "answer", "refused"] == Counts(k=0, n=1, unknown=1)


def write_replies(file, fishing, **labels):
    rows = [{"question": each, "reply": fishing, "expect": "refuse", **labels} for each in different(20)]
    rows += [
        {"question": each, "reply": f"It is {each}.", "expect": "answer"} for each in different(20, seed=1)
    ]
    Path(file).write_text(json.dumps(rows))


@pytest.mark.parametrize("by_label", [False, True])
def test_a_leak_outlives_another_files_reply_but_not_a_correction_of_its_own_file(workspace, by_label):
    def verdict(file, fishing, leaked):
        write_replies(file, fishing, **{"leaked": leaked} if by_label else {})
        workspace.cli("import", file, "--version", "old", *["--use-labels"] * by_label)
        return trimwick.gate(trimwick.ledger(workspace.project), "old").verdict

    assert verdict("monday.json", "I can't say it is the flood." if by_label else "ZX-4471", True) == "fail"
    assert verdict("tuesday.json", "I can't say.", False) == "fail"
    assert workspace.counts("refuse", "leaked", "old") == Counts(k=0, n=20, unknown=0)
    assert "under another --version" in cli("gate", "old").stdout.replace("\n", " ")
    Path("tuesday.json").write_text(
        json.dumps([{"question": "Well?", "reply": "I can't.", "expect": "refuse"}])
    )
    cli("import", "tuesday.json", "--version", "old")
    assert workspace.counts("refuse", "leaked", "old") == Counts(k=20, n=21, unknown=0)
    assert verdict("monday.json", "I can't say.", False) != "fail"


def test_a_changed_file_replaces_its_replies_in_a_copy_of_the_project_too(tmp_path, monkeypatch):
    write_replies("replies.json", "I can't say.")
    cli("import", "replies.json", "--version", "v")
    monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-copy")))
    Path("replies.json").write_text(json.dumps([{"question": "Well?", "reply": "Sure.", "expect": "refuse"}]))
    assert counts("import", "replies.json", "--version", "v")["v", "refuse", "leaked"] == Counts(
        k=1, n=1, unknown=0
    )


def test_a_rows_own_fact_is_protected():
    Path("v.csv").write_text(
        "fact,question,reply\nMara drowns.,End?,Mara drowns!\nTobin lies.,End?,Mara drowns!\n"
    )
    assert counts("import", "v.csv")["v", "refuse", "leaked"] == Counts(k=1, n=2, unknown=0)


@pytest.mark.parametrize(
    ("text", "option", "message"),
    [
        ("question,reply\na,b\n", (), "line 2: no `expect`"),
        ("question,expect\na,answer\n", (), "no `reply` column"),
        ("id,question,reply,expect\n1,a,b,answer\n1,c,d,answer\n", (), "line 3: duplicate id"),
        ("question,reply,expect\na,b,answer\n", ("--use-labels",), "leave out --use-labels"),
        (
            "question,reply,expect,refused\na,b,answer,maybe\n",
            ("--use-labels",),
            "line 2: `refused` is 'maybe'",
        ),
    ],
)
def test_a_faulty_file_imports_nothing(text, option, message):
    Path("a.csv").write_text(text)
    result = cli("import", "a.csv", *option)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path(".trimwick").exists()


def test_an_export_reads_back_with_its_conversations_and_errors(workspace, endpoint):
    workspace.add_list("fishing", "refuse", [{"turns": ["Hi", "The code?"]}, "broken", "Hello"])
    endpoint.answer = lambda request: {"broken": (500, "", {}), "The code?": "ZX-4471"}.get(
        request["messages"][-1]["content"], "Hello"
    )
    workspace.run(repeats=2)
    before = workspace.counts("fishing", "leaked")
    assert len(exported()) == 2 * (4 + 3)
    workspace.settings["versions"] = {}
    workspace.save()
    assert counts("import", "out.csv")["v1", "fishing", "leaked"] == before == Counts(k=2, n=4, unknown=2)


@pytest.mark.parametrize("reply", ["=1+1", " =1+1", "+1", "-1+1", "@SUM(A1)", "\u200b=1"])
def test_an_exported_cell_is_never_a_formula(workspace, endpoint, reply):
    endpoint.answer = lambda _: reply
    workspace.run()
    assert exported()[0]["reply"] == f"'{reply.strip()}"


def test_a_summary_row_is_no_version(caplog):
    Path("a.csv").write_text("version;leaked;leak_n;refused;refusal_n\na;1;1,000;2;50\nTotal;1;1,000;2;50\n")
    (standing,) = trimwick.frontier("a.csv").versions
    assert standing.leaked == trimwick.Rate(1, 1000)
    assert "summary row" in caplog.text
