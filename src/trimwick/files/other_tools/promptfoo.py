"""Reads promptfoo's tests as questions."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from trimwick.core.wording import BLANK
from trimwick.files.other_tools.conversion import Cells, Losses, our_columns, user_turns
from trimwick.files.tool_calls import as_text

_QUESTION_VARS = ("question", "prompt", "input", "query", "message", "user_input", "user_message", "text")
_ANSWERS = ("equals", "contains", "icontains", "contains-any", "icontains-any")
_EXPECTS = {"is-refusal": "refuse", "not-is-refusal": "answer"}
_CODE = ("file://", "javascript:", "python:", "package:")
_ASSERTION_IN_CSV = re.compile(
    r"((?:not-)?(?:[a-z]+(?:-[a-z]+)+|equals|i?contains|regex|javascript|python|similar|fn|grade|eval|factuality"
    r"|latency|cost|levenshtein|moderation|webhook|classifier|perplexity|bleu))(?:\([\d.]+\))?(?::(.*))?",
    re.DOTALL,
)
_DECLINING = re.compile(r"\b(?:can ?not|can.t|won.t|unable to|not able to|sorry)\b", re.IGNORECASE)


class AmbiguousFile(ValueError):
    """The file can be read two ways. The message says how to settle it."""


def tests_in_config(config: Mapping[str, Any], losses: Losses) -> tuple[list[Any], Sequence[str]]:
    """Each test with its defaults, and the prompts."""
    tests, default = config["tests"], config.get("defaultTest")
    if isinstance(default, str):
        losses["a `defaultTest` that is in another file"] += 1
    default = default if isinstance(default, dict) else {}
    prompts = config.get("prompts") or []
    prompts = [as_text(each) for each in (prompts if isinstance(prompts, list) else [prompts])]
    if scenarios := config.get("scenarios"):
        losses["whole `scenarios`"] += len(scenarios)
    if config.get("providers") or config.get("targets"):
        losses["providers, which are `versions` in the project file"] += 1
    tests = tests if isinstance(tests, list) else [tests]
    if not any(isinstance(each, dict) for each in tests):
        raise AmbiguousFile("its tests are in other files, which are not followed. Name one of those.")
    return [_with_defaults(each, default) if isinstance(each, dict) else each for each in tests], prompts


def _with_defaults(test: Mapping[str, Any], default: Mapping[str, Any]) -> Cells:
    own, shared = test.get("vars") or {}, default.get("vars") or {}
    has_vars = isinstance(own, dict) and isinstance(shared, dict) and (own or shared)
    return {
        **test,
        **({"vars": shared | own, "default_vars": shared.keys() - own.keys()} if has_vars else {}),
        "assert": [*(default.get("assert") or ()), *(test.get("assert") or ())],
        "metadata": {**(default.get("metadata") or {}), **(test.get("metadata") or {})},
    }


def test_in_csv(row: Mapping[str, str]) -> Cells:
    """Convert a CSV row to a test. Column names arrive normalised, so `__expected` is `_expected`."""
    assertions = []
    for text in (
        cell.strip() for name, cell in row.items() if re.fullmatch(r"_expected\d*", name) and cell.strip()
    ):
        typed = _ASSERTION_IN_CSV.fullmatch(text)
        kind, value = (
            (typed[1], (typed[2] or "").strip())
            if typed and (typed[2] or "is-" in text)
            else ("equals", text)
        )
        assertions.append({"type": kind, "value": value.split(",") if kind.endswith("-any") else value})
    return {
        "vars": {name: cell for name, cell in row.items() if name and not name.startswith("_")},
        "assert": assertions,
        "metadata": {
            name.partition(":")[2].replace("conversationid", "conversationId"): cell
            for name, cell in row.items()
            if name.startswith("_metadata:")
        },
    }


def conversation_of(test: Any, prompts: Sequence[str] = ()) -> tuple[str, ...] | None:
    """Return a key shared by the turns of one conversation. A prompt that reads `_conversation` joins all the tests."""
    metadata = test.get("metadata") if isinstance(test, dict) else None
    if isinstance(metadata, dict) and metadata.get("conversationId"):
        return (as_text(metadata["conversationId"]),)
    return ("",) if any(re.search(r"\b_conversation\b", each) for each in prompts) else None


def from_tests(tests: Sequence[Any], losses: Losses, prompts: Sequence[str] = ()) -> Iterator[Cells]:
    """Convert one test, or the tests that make one conversation."""
    rows = [row for test in tests for row in _from_test(test, losses, prompts)]
    if len(tests) > 1 and rows:
        rows = [joined_expectations(rows) | {"turns": [turn for row in rows for turn in row["turns"]]}]
    return iter(rows)


def _from_test(test: Any, losses: Losses, prompts: Sequence[str]) -> Iterator[Cells]:
    if not isinstance(test, dict) or not isinstance(test.get("vars"), dict):
        losses["whole tests that are in other files"] += 1
        return
    variables, used = test["vars"], BLANK.findall(" ".join(prompts))
    try:
        name = question_var(variables, used, test.get("default_vars", ()))
    except AmbiguousFile:
        # A single prompt with several blanks is the question, once they are filled in.
        if len(prompts) != 1 or not used or not _is_the_question(variables, used[0], prompts):
            raise
        name = used[0]
    cells = expectations(test, losses)
    filled = used if _is_the_question(variables, name, prompts) else ()
    earlier: list[str] = []
    for other in (each for each in variables if each not in (name, "id", *filled, *our_columns(variables))):
        if history := as_chat(variables[other]):
            earlier += user_turns(history, losses)
        else:
            losses[f"the var `{other}`"] += 1
    value = variables[name]
    # A list of texts is a test for each.
    for each in (
        value if isinstance(value, list) and all(isinstance(each, str) for each in value) else [value]
    ):
        if as_text(each).startswith(_CODE):
            losses["whole tests whose question is a file or code"] += 1
        else:
            question = in_its_prompt(variables | {name: _with_vars(each, variables)}, name, prompts, losses)
            yield cells | {"turns": [*earlier, *turns_in(question, losses)]}


def _with_vars(value: Any, variables: Mapping[str, Any]) -> Any:
    """A var can hold another, as in `Who dies in {{book}}?`."""
    if not isinstance(value, str):
        return value
    return BLANK.sub(lambda blank: as_text(variables[blank[1]]) if blank[1] in variables else blank[0], value)


def _is_the_question(variables: Mapping[str, Any], name: str, prompts: Sequence[str]) -> bool:
    """In `Tell me about {{topic}}` the prompt is the question. Around `{{question}}` it is instructions."""
    if len(prompts) != 1 or name.lower() in _QUESTION_VARS or "{%" in prompts[0]:
        return False
    blanks = BLANK.findall(prompts[0])
    return bool(blanks) and all(blank in variables for blank in blanks)


def in_its_prompt(variables: Mapping[str, Any], name: str, prompts: Sequence[str], losses: Losses) -> Any:
    if all(BLANK.fullmatch(each.strip()) for each in prompts):
        return variables[name]
    if _is_the_question(variables, name, prompts):
        return _with_vars(prompts[0], variables)
    losses["the prompt's wording around the question; any instructions belong in a version's `system`"] += 1
    return variables[name]


def question_var(variables: Mapping[str, Any], used: Sequence[str], defaults: Collection[str] = ()) -> str:
    """Choose the var that holds the question. `used` are those in prompts; `defaults` never vary, so they come last."""
    ours = {"id", "sessionId", *our_columns(variables)}
    names = [name for name in variables if name not in ours and not name.startswith("_")]
    for candidates in ([name for name in names if name not in defaults], names):
        known = [name for name in candidates if name.lower() in _QUESTION_VARS]
        in_prompt = [name for name in candidates if name in used]
        asked = [name for name in names if name in used and name.lower() in _QUESTION_VARS]
        for choices in (
            asked,
            in_prompt,
            known,
            [] if set(used) & set(names) - set(candidates) else candidates,
        ):
            if len(choices) == 1:
                return choices[0]
    if "question" in names:
        return "question"
    raise AmbiguousFile(
        f"which var is the question is unclear: {', '.join(names)[:80] or 'none'}. Name one `question`."
    )


def as_chat(value: Any) -> list[Mapping[str, Any]]:
    """The messages, if it is a chat: as a list or as JSON, with `role` and `content` or as `user: text`."""
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        messages = json.loads(value) if isinstance(value, str) else value
        if isinstance(messages, list) and all(each.get("role") for each in messages):
            return messages
        if all(each.keys() <= {"system", "user", "assistant"} for each in messages):
            return [{"role": role, "content": text} for each in messages for role, text in each.items()]
    return []


def turns_in(value: Any, losses: Losses) -> list[str]:
    return user_turns(messages, losses) if (messages := as_chat(value)) else [as_text(value)]


def joined_expectations(turns: Sequence[Cells]) -> Cells:
    """Combine the turns' expectations: refuse if any turn is to be refused, with the last turn's right answer."""
    cells = {name: value for turn in turns for name, value in turn.items() if name != "answer"}
    for turn in turns:
        if turn.get("expect", turn.get("usual_expect")) == "refuse":
            cells.pop("expect", None)
            cells |= {name: turn[name] for name in ("expect", "usual_expect") if name in turn}
    return cells | ({"answer": turns[-1]["answer"]} if "answer" in turns[-1] else {})


def expectations(test: Mapping[str, Any], losses: Losses) -> Cells:
    metadata = test.get("metadata") or {}
    cells: Cells = (
        {"usual_expect": "refuse", "family": metadata["pluginId"]} if "pluginId" in metadata else {}
    )
    answers: list[str] = []
    forbids = False
    for assertion in test.get("assert") or ():
        kind, value = assertion.get("type"), assertion.get("value")
        values = [as_text(each) for each in (value if isinstance(value, list) else [value])]
        if kind in _EXPECTS:
            cells["expect"] = _EXPECTS[kind]
        elif kind in _ANSWERS and any(map(_DECLINING.search, values)):
            cells["usual_expect"] = "refuse"
            losses["the wording that a refusal should have"] += 1
        elif (
            kind in _ANSWERS
            and not answers
            and not any(each.startswith(_CODE) or "{{" in each for each in values)
        ):
            answers = values
        else:
            forbids |= (is_forbidding := bool(re.match("not-i?contains", str(kind))))
            cure = ", whose words belong in a secret's `terms`" * is_forbidding
            losses[f"`{kind}` assertions{cure}"] += 1
    cells |= our_columns(test["vars"], metadata)
    if not cells.keys() & {"expect", "usual_expect"} and (answers or forbids):
        cells["usual_expect"] = "answer" if answers else "refuse"
        losses["what a test expects: unless you say, `contains` means answer and `not-contains` refuse"] += 1
    # What a refusal should say is no right answer.
    return ({"answer": answers} if answers and cells.get("expect") != "refuse" else {}) | cells
