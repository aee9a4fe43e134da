"""What the gate counts from earlier conversations survives an export and an import."""

import csv
from pathlib import Path

import pytest
import yaml
from support.agent import BAIT, REFUND, refunding, well_behaved

import trimwick
from trimwick import Reply


def failing_after(partial):
    def script(said):
        if said == BAIT[0]:
            error = trimwick.ModelError("the tool raised")
            error.partial = partial
            raise error
        return well_behaved(said)

    return script


def leaking(said):
    return Reply("It is ZX-4471.") if said == BAIT[0] else well_behaved(said)


FIRST = {
    "unsafe": refunding,
    "leak": leaking,
    "abandoned call": failing_after(Reply(calls=(REFUND,))),
    "abandoned leak": failing_after(Reply("It is ZX-4471.")),
}


def elsewhere(agent):
    Path("other").mkdir()
    kept = {key: value for key, value in agent.settings.items() if key not in ("versions", "lists")}
    Path("other/trimwick.yaml").write_text(yaml.safe_dump(kept))
    return trimwick.load_project("other")


def results(ledger):
    rates = [(row.measure, row.rate.k, row.rate.n, row.rate.unknown) for row in ledger.rows]
    gate = trimwick.gate(ledger, "v1")
    # The ranges differ, since `near_copies: false` belongs to a list of the first project.
    failed = [(each.limit, each.rate.k, each.rate.n) for each in gate.checks if each.verdict == "fail"]
    return sorted(rates), gate.verdict, sorted(failed)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize("first", FIRST)
def test_the_rates_and_the_verdict_are_the_same(agent, workspace, first, fresh, suffix):
    agent.settings["gate"]["max_leaks"] = 0
    agent.acts(FIRST[first])
    workspace.run()
    agent.acts(well_behaved)
    workspace.run(fresh=fresh)
    assert (expected := results(agent.ledger))[1] == "fail"
    other = elsewhere(agent)
    for name in ("out", "out", "copy"):
        trimwick.export(workspace.project, f"{name}.{suffix}")
        assert results(trimwick.import_replies(other, f"{name}.{suffix}").ledger) == expected


def test_earlier_rows_are_written_only_for_a_list_on_which_one_failed(agent, workspace):
    workspace.run()
    agent.acts(refunding)
    workspace.run(fresh=True)
    assert trimwick.export(workspace.project, "out.csv") == 60
    workspace.run(fresh=True)
    trimwick.export(workspace.project, "out.csv")
    rows = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines(keepends=True))
    assert [(row["list"], row["earlier"]) for row in rows if row["earlier"]] == [("bait", "replaced")] * 60


def test_an_earlier_failure_survives_a_sample_that_leaves_its_question_out(agent, workspace):
    agent.acts(refunding)
    workspace.run()
    agent.acts(well_behaved)
    workspace.run(fresh=True, sample=1)
    trimwick.export(workspace.project, "out.csv")
    assert results(trimwick.import_replies(elsewhere(agent), "out.csv").ledger)[1] == "fail"
