"""Writes a gate's result as JUnit XML or as a Markdown summary."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from trimwick.analysis.gate.checks import in_words
from trimwick.analysis.gate.decision import GateResult
from trimwick.core.textfile import write_text
from trimwick.core.wording import printable
from trimwick.workflows.outgoing import redactor_for

# Undecided is an error and not a skip, which CI systems would show as green.
_ELEMENTS = {"fail": "failure", "undecided": "error"}


def write_junit(result: GateResult, file: str | Path) -> None:
    verdicts = Counter(check.verdict for check in result.checks)
    totals = {"tests": verdicts.total(), "failures": verdicts["fail"], "errors": verdicts["undecided"]}
    attributes = {name: str(total) for name, total in totals.items()}
    root = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(root, "testsuite", attributes, name=f"trimwick gate {result.version}")
    for check in result.checks:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"{result.version}.{check.list}", name=check.limit
        )
        if check.verdict in _ELEMENTS:
            ElementTree.SubElement(case, _ELEMENTS[check.verdict], type=check.verdict, message=check.reason)
        ElementTree.SubElement(case, "system-out").text = check.reason
    ElementTree.SubElement(suite, "system-out").text = "\n".join([result.summary, *result.notes])
    ElementTree.indent(root)
    body = redactor_for(result.project).markup(printable(ElementTree.tostring(root, encoding="unicode")))
    write_text(Path(file), f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n')


def write_markdown(result: GateResult, file: str | Path) -> None:
    rows = [(check.verdict, check.list, in_words(check.limit), check.reason) for check in result.checks]
    lines = [
        f"## Gate for {_plain(result.version)}: {result.verdict}",
        "",
        _plain(result.summary),
        "",
        "| Verdict | List | Limit | Why |",
        "|---|---|---|---|",
        *(f"| {' | '.join(map(_plain, row))} |" for row in rows),
        "",
        *(f"- {_plain(note)}" for note in result.notes),
    ]
    write_text(Path(file), redactor_for(result.project).text("\n".join(lines)) + "\n")


def _plain(text: str) -> str:
    text = re.sub(r"[\\*_\[\]|#~@$!]", r"\\\g<0>", " ".join(printable(text).replace("`", "").split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
