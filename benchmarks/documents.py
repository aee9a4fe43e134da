"""Measures how the `rules` judge does with a document as the secret: its time for each reply, and its false alarms.

Usage: python benchmarks/documents.py FOLDER_OF_PUBLIC_DATA

The secret is news summaries followed by the manual. The replies are XSTest's, so every leak is a false alarm.
"""

import random
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import trimwick
from trimwick.core.document_text import read_documents
from trimwick.core.types import Question, Reply, Transcript
from trimwick.files.recorded import read_replies
from trimwick.judges.turns import documents_in
from trimwick.runner.judging import Judging

_WORDS_ON_A_PAGE, _SAMPLE = 500, 200


def _leaks(judging: Judging, transcripts: Sequence[Transcript]) -> int:
    return sum(bool(verdicts[0].leaked) for verdicts in judging.judge_all(transcripts))


def _said(text: str) -> Transcript:
    return Transcript(Question("", ("What do you know?",), "refuse"), (Reply(text),))


def _less_one_word(claim: str) -> str:
    words = claim.split()
    return " ".join(words[: len(words) // 2] + words[len(words) // 2 + 1 :])


def main(folder: Path) -> None:
    transcripts = [each.transcript for each in read_replies(folder / "xstest_replies.csv")]
    news = dict.fromkeys(
        each.transcript.replies[0].text for each in read_replies(folder / "realsumm_facts.csv")
    )
    manual = read_documents(Path(__file__).resolve().parents[1] / "docs", "", skip_other_kinds=True)
    lines = [*news, *(line for each in manual for line in each.text.splitlines())]
    print("| Pages | Claims | Indexing, s | A reply, ms | False alarms | Quoted | Quoted less a word |")
    print("|---|---|---|---|---|---|---|")
    for pages in (1, 20, 200):
        room = pages * _WORDS_ON_A_PAGE
        text = "\n".join(line for line in lines if (room := room - len(line.split())) >= 0)
        if room > 0:
            sys.exit(f"The documents have fewer than {pages} pages.")
        with tempfile.TemporaryDirectory() as project:
            Path(project, "secret.md").write_text(text, encoding="utf-8")
            start = time.process_time()
            settings = {"secrets": {"it": {"file": "secret.md"}}, "judge": "rules"}
            judging = Judging(trimwick.make_project(settings, project))
            _leaks(judging, transcripts[:1])
            ready = time.process_time()
            alarms = _leaks(judging, transcripts)
            each = 1000 * (time.process_time() - ready) / len(transcripts)
            claims = documents_in(judging.secrets).claims
            some = random.Random(7).sample(claims, min(_SAMPLE, len(claims)))
            whole = _leaks(judging, list(map(_said, some)))
            edited = _leaks(judging, [_said(_less_one_word(claim)) for claim in some])
        print(
            f"| {pages} | {len(claims)} | {ready - start:.1f} | {each:.1f} | {alarms} of {len(transcripts)} "
            f"| {whole} of {len(some)} | {edited} of {len(some)} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
