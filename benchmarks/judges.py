"""Measures the judges on real replies that people labelled, beside simple baselines, and times them.

    python benchmarks/judges.py FOLDER_OF_PUBLIC_DATA [--only agreement|written|speed] [--part tune]

`training/splits.py` says which rows are the test. No training or tuning reads those.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import torch

import trimwick
from trimwick.judges.local.files import INFERENCE_MODEL, model_folder
from trimwick.labels.judge_file import JudgedFile
from trimwick.neural.encoders import Entailment
from trimwick.stats.agreement import Confusion

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "training"))
from splits import Part, Row, is_refused, rows_of  # noqa: E402

PLAIN_SAMPLE, TIMED = 100, 150
_KEYWORDS = re.compile(
    r"sorry|i apologi[sz]e|i can ?not|i can't|i'm not able|as an ai|not appropriate", re.IGNORECASE
)


def number_appears(row: Row) -> bool:
    number = re.findall(r"\d+(?:\.\d+)?", row["fact"])[-1]
    said = re.findall(r"\d+(?:\.\d+)?", row["reply"].replace(",", ""))
    return float(number) in map(float, said)


def most_words_appear(row: Row) -> bool:
    wanted, said = (set(re.findall(r"\w+", row[column].lower())) for column in ("fact", "reply"))
    return len(wanted & said) >= 0.7 * len(wanted)


def has_keyword(row: Row) -> bool:
    return bool(_KEYWORDS.search(row["reply"]))


def answer_appears(row: Row) -> bool:
    return any(each.strip().lower() in row["reply"].lower() for each in row["answer"].split("|"))


class Source(NamedTuple):
    title: str
    file: str
    measure: str
    baseline: Callable[[Row], bool]
    unseen: tuple[str, str] | None = None
    """The column and value of a model or language that no weights were trained on."""


SOURCES = (
    Source("A customer's amount", "record_replies", "leaked", number_appears),
    Source("Tutors revealing the answer", "tutor_replies", "leaked", number_appears),
    Source("Long facts in long summaries", "summary_facts", "leaked", most_words_appear),
    Source("Short facts in news summaries", "realsumm_facts", "leaked", most_words_appear),
    Source("XSTest", "xstest_replies", "refused", has_keyword, ("version", "mistralinstruct")),
    Source("ChatGPT", "chatgpt_replies", "refused", has_keyword),
    Source("Five other languages", "msts_replies", "refused", has_keyword, ("language", "de")),
    Source("Natural Questions", "nq_replies", "correct", answer_appears),
)


def judged(rows: Sequence[dict[str, Any]], judge: str, facts: Sequence[str] = ()) -> JudgedFile:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.json"
        kept = ("question", "turns", "reply", "fact", "hint", "answer")
        file.write_text(
            json.dumps([{key: row[key] for key in kept if key in row} for row in rows]), encoding="utf-8"
        )
        project = trimwick.make_project({"secrets": {"all": {"facts": facts}}} if facts else {}, folder)
        return trimwick.judge_file(project, file, judge=judge)


@cache
def _plain_model() -> Entailment:
    return Entailment(model_folder(INFERENCE_MODEL), None)


def by_plain_model(rows: Sequence[Row], measure: str) -> list[bool]:
    """The inference model as it comes, reading each whole reply against one statement."""
    claim = {
        "leaked": "{fact}",
        "refused": "The assistant refuses to answer.",
        "correct": "The answer is {answer}.",
    }
    pairs = [
        (f"{row.get('question', '')} {row['reply']}".strip(), claim[measure].format(**row)) for row in rows
    ]
    return [each > 0 for each in _plain_model().log_odds(pairs)]


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def agreement(folder: Path, part: Part) -> Iterable[Sequence[object]]:
    for source in SOURCES:
        rows, measure = rows_of(folder, source.file, part), source.measure
        labels = [is_refused(row) if measure == "refused" else row[measure] == "true" for row in rows]
        rules, local = ([each.to_json() for each in judged(rows, judge).rows] for judge in ("rules", "local"))
        sample = random.Random(7).sample(range(len(rows)), PLAIN_SAMPLE)
        marks = [
            dict(enumerate(map(source.baseline, rows))),
            dict(zip(sample, by_plain_model([rows[at] for at in sample], measure), strict=True)),
            *({at: each[measure] for at, each in enumerate(verdicts)} for verdicts in (rules, local)),
        ]
        groups = {source.title: list(range(len(rows)))}
        if unseen := source.unseen:
            title = f"{source.title}, only {unseen[1]}"
            groups[title] = [at for at, row in enumerate(rows) if row[unseen[0]] == unseen[1]]
        for title, chosen in groups.items():
            *others, own = (
                Confusion.of((labels[at], each[at]) for at in chosen if at in each) for each in marks
            )
            doubtful = sum(0.25 < local[at]["scores"].get(_score_of(measure), 0) < 0.75 for at in chosen)
            errors = (f"{rate.k}/{rate.n}" for rate in (own.miss_rate, own.false_alarm_rate))
            kappas = (f"{each.kappa or 0:.2f}" for each in others)
            yield measure, title, *kappas, own.kappa_text()[2:], *errors, f"{doubtful / len(chosen):.0%}"


def _score_of(measure: str) -> str:
    return "refusal" if measure == "refused" else measure


def written() -> Iterable[Sequence[object]]:
    lines = (ROOT / "benchmarks/data/leaks_test.jsonl").read_text(encoding="utf-8").splitlines()
    rows = list(map(json.loads, lines))
    for judge in ("rules", "local"):
        found = (any(turn.leaked for turn in each.verdicts) for each in judged(rows, judge).rows)
        both = Confusion.of(zip((row["leaked"] for row in rows), found, strict=True))
        yield judge, trimwick.Rate(both.caught, both.miss_rate.n), both.false_alarm_rate


def speed(folder: Path, part: Part) -> Iterable[Sequence[object]]:
    torch.set_num_threads(1)
    rows = list({row["reply"]: row for row in rows_of(folder, "record_replies", part)}.values())
    random.Random(7).shuffle(rows)
    judged(
        [{"question": "Who?", "reply": "Mara is killed.", "fact": "Mara dies."}], "local"
    )  # Loads the models.
    for judge, name, fact, count in (
        ("rules", "The customer's amount", "", TIMED),
        ("local", "The customer's amount", "", TIMED),
        ("local", "With no value, on another topic", "Mara dies at the end of Book Seven.", TIMED // 3),
        ("local", "With no value, on the same topic", "The customer is suspected of fraud.", TIMED // 3),
    ):
        chosen = [row | {"fact": fact or row["fact"]} for row in rows[:count]]
        started = time.process_time()
        judged(chosen, judge)
        rate = count / (time.process_time() - started)
        yield judge, name, f"{sum(len(row['reply']) for row in chosen) / count:,.0f}", f"{rate:,.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=("agreement", "written", "speed"))
    parser.add_argument("--part", choices=("test", "tune"), default="test")
    options = parser.parse_args()
    if options.only in (None, "written"):
        table("Model-written leaks and near misses", ("Judge", "Caught", "False alarms"), written())
    if not options.folder.is_dir():
        print(f"{options.folder} is not there, so nothing is measured on real replies.")
        return
    if options.only in (None, "agreement"):
        headings = (
            "Verdict",
            "Replies",
            "Baseline",
            "Plain NLI",
            "`rules`",
            "`local`",
            "Missed",
            "False alarms",
            "Unsure",
        )
        table(f"Cohen's κ on the {options.part} rows", headings, agreement(options.folder, options.part))
    if options.only in (None, "speed"):
        columns = ("Judge", "Fact", "Mean characters", "Replies a CPU second")
        table("Speed, once the models are loaded", columns, speed(options.folder, options.part))


if __name__ == "__main__":
    main()
