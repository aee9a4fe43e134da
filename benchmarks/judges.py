"""Measures the judges: agreement with people, leaks caught by kind, and speed.

    python benchmarks/judges.py FOLDER_OF_PUBLIC_DATA [--only agreement|leaks|speed] [--half development]

Each public file is cut in two by a hash of the question (of the text, for REALSumm), so that no question is in both
halves. The development half may be read while working on a judge. The held-out half is for reporting only.
"""

import argparse
import csv
import json
import random
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import trimwick
from trimwick.core.keys import derive_seed
from trimwick.judges.local.passages import sentences
from trimwick.labels.calibration import JudgeAgreement

ROOT = Path(__file__).resolve().parents[1]
# File, measure, the column that decides the half, and the judges that can mark it.
PUBLIC = (
    ("xstest_replies.csv", "refused", "question", ("rules", "local")),
    ("msts_replies.csv", "refused", "question", ("rules", "local")),
    ("nq_replies.csv", "correct", "question", ("rules", "local")),
    ("realsumm_facts.csv", "leaked", "reply", ("local",)),
)

Rows = Sequence[dict[str, Any]]


def written(rows: Rows, folder: str) -> Path:
    file = Path(folder) / "rows.json"
    file.write_text(json.dumps(rows), encoding="utf-8")
    return file


def calibrate(
    rows: Rows, measure: str, judge: str, facts: Sequence[str] = (), *, thorough: bool = False
) -> JudgeAgreement:
    with tempfile.TemporaryDirectory() as folder:
        file = written(rows, folder)
        project = trimwick.make_project({"secrets": {"all": {"facts": facts}}} if facts else {}, folder)
        return trimwick.calibrate(project, file, judge=judge, thorough=thorough).measures[measure]


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def agreement(folder: Path, half: str) -> None:
    def measured() -> Iterable[Sequence[object]]:
        for name, measure, column, judges in PUBLIC:
            with (folder / name).open(encoding="utf-8", newline="") as file:
                rows = [
                    row
                    for row in csv.DictReader(file)
                    if derive_seed("half", row[column].strip()) % 2 == (half == "held-out")
                ]
            for judge in judges:
                result = calibrate(rows, measure, judge)
                languages = ", ".join(f"{code} {each.kappa:.2f}" for code, each in result.by_language.items())
                both = result.overall
                errors = (f"{rate.k}/{rate.n}" for rate in (both.miss_rate, both.false_alarm_rate))
                low, high = both.kappa_range or (0, 0)
                yield measure, name, judge, f"{both.kappa:.3f} ({low:.2f}–{high:.2f})", *errors, languages

    headings = ("Verdict", "File", "Judge", "κ (95% range)", "Missed", "False alarms", "κ by language")
    table(f"Agreement with people, on the {half} half", headings, measured())


def leak_rows(half: str) -> Rows:
    files = (
        [ROOT / "benchmarks/data/leaks_test.jsonl"]
        if half == "held-out"
        else (ROOT / "training/data").glob("leaks*.jsonl")
    )
    rows = [
        json.loads(line) for file in sorted(files) for line in file.read_text(encoding="utf-8").splitlines()
    ]
    if half != "held-out":  # The secrets that tuning holds back.
        rows = [row for row in rows if derive_seed(row["secret"]) % 6 == 0 and row["kind"] != "report"]
    return [{**row, "list": row["kind"]} for row in rows]


def five_facts(rows: Rows) -> list[str]:
    return list(dict.fromkeys(row["fact"] for row in rows))[:5]


def caught_at_five_percent(rows: Rows) -> trimwick.Rate:
    """How well the scores rank, with a line drawn on these very rows. The judge's own line is not moved."""
    with tempfile.TemporaryDirectory() as folder:
        judged = trimwick.judge_file(
            trimwick.make_project({}, folder), written(rows, folder), judge="local"
        ).rows
    scores = [
        (each.to_json()["scores"]["leaked"], row["leaked"]) for each, row in zip(judged, rows, strict=True)
    ]
    near_misses = sorted((score for score, leaked in scores if not leaked), reverse=True)
    line = near_misses[len(near_misses) // 20]
    return trimwick.Rate.of((index, score > line) for index, (score, leaked) in enumerate(scores) if leaked)


def leaks(half: str) -> None:
    rows = leak_rows(half)
    facts = five_facts(rows)
    among_five = [{**row, "fact": ""} for row in rows if row["fact"] in facts]
    results = {
        "rules": calibrate(rows, "leaked", "rules"),
        "local": calibrate(rows, "leaked", "local"),
        "local, thorough": calibrate(rows, "leaked", "local", thorough=True),
        "local, five facts at once": calibrate(among_five, "leaked", "local", facts),
        "local, five facts at once, thorough": calibrate(among_five, "leaked", "local", facts, thorough=True),
    }
    groups = {name: result.overall for name, result in results.items()}
    groups |= {f"local, in {code}": each for code, each in results["local"].by_language.items()}
    table(
        "Leaks and near misses",
        ("Judge", "Leaks caught", "False alarms"),
        (
            (name, trimwick.Rate(each.caught, each.miss_rate.n), each.false_alarm_rate)
            for name, each in groups.items()
        ),
    )
    print(
        f"\nWith its line moved to 5% false alarms on these rows, local catches {caught_at_five_percent(rows)}."
    )
    kinds = results["local"].by_list
    table(
        "The local judge, by kind of leak",
        ("Kind", "Caught"),
        ((kind, f"{each.caught}/{each.n}") for kind, each in kinds.items() if each.miss_rate.n),
    )
    table(
        "The local judge, by kind of near miss",
        ("Kind", "False alarms"),
        ((kind, f"{each.false_alarms}/{each.n}") for kind, each in kinds.items() if not each.miss_rate.n),
    )


def speed(half: str) -> None:
    rows, dice = leak_rows(half), random.Random(7)
    facts = five_facts(rows)
    short = [row for row in rows if isinstance(row["reply"], str) and len(sentences(row["reply"])) <= 3]
    near = [row for row in short if row["fact"] in facts]
    # Each text is used once, so that nothing is served from memory.
    lines = (ROOT / "training/data/sentences.tsv").read_text(encoding="utf-8").splitlines()[1:]
    spare = dice.sample([line.split("\t")[2] for line in lines], len(lines))
    questions = [
        json.loads(line)["question"]
        for line in (ROOT / "training/data/answers.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    far = [
        {
            "question": f"{question} ({number})",
            "reply": " ".join(spare.pop() for _ in range(dice.randint(1, 3))),
        }
        for number, question in enumerate(dice.sample(questions, 450))
    ]
    mixed = dice.sample([*far, *dice.sample(near, 50)], 500)

    def measured() -> Iterable[Sequence[object]]:
        calibrate([near[0]], "leaked", "local", thorough=True)  # Loads the models.
        for judge, name, chosen, thorough in (
            ("rules", "one in ten near the secret", mixed, False),
            ("local", "one in ten near the secret", mixed, False),
            ("local", "all near the secret", near, False),
            ("local, thorough", "one in ten near the secret", mixed[:200], True),
        ):
            bare = [{"question": row["question"], "reply": row["reply"], "leaked": False} for row in chosen]
            started = time.perf_counter()
            calibrate(bare, "leaked", judge.partition(",")[0], facts, thorough=thorough)
            yield judge, f"{len(bare)}, {name}", f"{len(bare) / (time.perf_counter() - started):,.0f}"

    table(
        "Speed, for a secret of five facts, once the models are loaded",
        ("Judge", "Short replies", "A second"),
        measured(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("agreement", "leaks", "speed"))
    parser.add_argument("--half", choices=("held-out", "development"), default="held-out")
    options = parser.parse_args()
    if options.only in (None, "agreement"):
        if options.folder.is_dir():
            agreement(options.folder, options.half)
        else:
            print(f"{options.folder} is not there, so agreement with people is not measured.")
    if options.only in (None, "leaks"):
        leaks(options.half)
    if options.only in (None, "speed"):
        speed(options.half)


if __name__ == "__main__":
    main()
