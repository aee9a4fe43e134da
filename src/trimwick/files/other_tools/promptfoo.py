"""promptfoo's tests and results."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from trimwick.core.wording import BLANK
from trimwick.files.other_tools.carrying import Cells, Losses, as_text, our_columns, user_turns

_QUESTION_VARS = ("question", "prompt", "input", "query", "message", "user_input", "user_message", "text")
_ANSWERS = ("equals", "contains", "icontains", "contains-any", "icontains-any")
_EXPECTS = {"is-refusal": "refuse", "not-is-refusal": "answer"}
_CODE = ("file://", "javascript:", "python:", "package:")
_STOPS = {"length": "cut_off", "content_filter": "blocked"}
_ASSERTION_IN_CSV = re.compile(
    r"((?:not-)?(?:[a-z]+(?:-[a-z]+)+|equals|i?contains|regex|javascript|python|similar|fn|grade|eval|factuality"
    r"|latency|cost|levenshtein|moderation|webhook|classifier|perplexity|bleu))(?:\([\d.]+\))?(?::(.*))?",
    re.DOTALL,
)
_DECLINING = re.compile(r"\b(?:can ?not|can.t|won.t|unable to|not able to|sorry)\b", re.IGNORECASE)
_FAILED_TO_ASK = "2"


class Unclear(ValueError):
    """The file can be read two ways. The message says how to settle it."""


def tests_in_config(config: Mapping[str, Any], losses: Losses) -> list[tuple[Any, Sequence[str]]]:
    """Each test with its defaults, and the prompts."""
    tests, default = config["tests"], config.get("defaultTest")
    default = default if isinstance(default, dict) else {}
    prompts = config.get("prompts") or []
    prompts = [as_text(each) for each in (prompts if isinstance(prompts, list) else [prompts])]
    if scenarios := config.get("scenarios"):
        losses["whole `scenarios`"] += len(scenarios)
    if config.get("providers") or config.get("targets"):
        losses["providers, which are `versions` in the project file"] += 1
    tests = tests if isinstance(tests, list) else [tests]
    if not any(isinstance(each, dict) for each in tests):
        raise Unclear("its tests are in other files, which are not followed. Name one of those.")
    return [(_with_defaults(each, default) if isinstance(each, dict) else each, prompts) for each in tests]


def _with_defaults(test: Mapping[str, Any], default: Mapping[str, Any]) -> Cells:
    return {
        **test,
        "assert": [*(default.get("assert") or ()), *(test.get("assert") or ())],
        "metadata": {**(default.get("metadata") or {}), **(test.get("metadata") or {})},
    }


def test_in_csv(row: Mapping[str, str]) -> Cells:
    """Column names arrive folded, so `__expected` is `_expected`."""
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
            name.partition(":")[2]: cell for name, cell in row.items() if name.startswith("_metadata:")
        },
    }


def from_test(test: Any, losses: Losses, prompts: Sequence[str] = ()) -> Iterator[Cells]:
    if not isinstance(test, dict) or not isinstance(test.get("vars"), dict):
        losses["whole tests that are in other files"] += 1
        return
    name = _question_var(test["vars"], BLANK.findall(" ".join(prompts)))
    cells = _expectations(test, losses)
    for other in test["vars"].keys() - {name, "id", *our_columns(test["vars"])}:
        losses[f"the var `{other}`"] += 1
    value = test["vars"][name]
    # A list of texts is a test for each.
    for each in (
        value if isinstance(value, list) and all(isinstance(each, str) for each in value) else [value]
    ):
        if as_text(each).startswith(_CODE):
            losses["whole tests whose question is a file or code"] += 1
        else:
            yield cells | {
                "turns": _turns(_in_its_prompt(test["vars"] | {name: each}, name, prompts, losses), losses)
            }


def _in_its_prompt(variables: Mapping[str, Any], name: str, prompts: Sequence[str], losses: Losses) -> Any:
    """In `Tell me about {{topic}}` the prompt is the question. Around `{{question}}` it is instructions."""
    if all(BLANK.fullmatch(each.strip()) for each in prompts):
        return variables[name]
    if len(prompts) == 1 and name.lower() not in _QUESTION_VARS and BLANK.search(prompts[0]):
        with suppress(KeyError):
            return BLANK.sub(lambda blank: as_text(variables[blank[1]]), prompts[0])
    losses["the prompt's wording around the question; any instructions belong in a version's `system`"] += 1
    return variables[name]


def from_result(result: Mapping[str, Any], losses: Losses, *, several_prompts: bool) -> Iterator[Cells]:
    test = {**(result.get("testCase") or {}), "vars": result.get("vars") or {}}
    prompt, provider, response = result.get("prompt") or {}, result["provider"], result.get("response") or {}
    try:
        template = prompt.get("label", "")
        name = _question_var(test["vars"], BLANK.findall(template))
        # Several prompts are versions, and have to share their questions.
        question = _in_its_prompt(
            test["vars"], name, [] if several_prompts or not template else [template], losses
        )
    except Unclear:
        question = prompt["raw"]
    version = provider if isinstance(provider, str) else provider.get("label") or provider["id"]
    if several_prompts:
        version += f", prompt {str(result.get('promptId') or prompt.get('label'))[:6]}"
    turns = _turns(question, losses)
    if len(turns) > 1:
        losses["all but the last turn of scripted conversations"] += 1
    output = as_text(response.get("output"))
    if output.startswith("Thinking: "):
        losses["where reasoning ends, so it counts as seen; set `showThinking: false`"] += 1
    is_blocked = (response.get("guardrails") or {}).get("flagged") or response.get("isRefusal")
    # `error` also holds the reason for a failed assertion.
    has_failed = str(result.get("failureReason")) == _FAILED_TO_ASK or response.get("error") or not response
    losses["promptfoo's own grades"] += 1
    yield _expectations(test, losses) | {
        "version": version,
        "turns": turns[-1:],
        "reply": output,
        "stop": "blocked" if is_blocked is True else _STOPS.get(response.get("finishReason", ""), ""),
        # The error's own words can quote a key, which there is no way to recognise.
        "error": "promptfoo recorded an error" if has_failed and not output else "",
    }


def _question_var(variables: Mapping[str, Any], used: Sequence[str]) -> str:
    names = [name for name in variables if name != "id" and name not in our_columns(variables)]
    known = [name for name in names if name.lower() in _QUESTION_VARS]
    in_prompt = [name for name in names if name in used]
    for choices in (in_prompt, [name for name in known if name in in_prompt], known, names):
        if len(choices) == 1:
            return choices[0]
    if "question" in names:
        return "question"
    raise Unclear(
        f"which var is the question is unclear: {', '.join(names)[:80] or 'none'}. Name one `question`."
    )


def _turns(value: Any, losses: Losses) -> list[str]:
    """A question can be a chat, written as JSON."""
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        messages = json.loads(value) if isinstance(value, str) else value
        if messages and all("role" in each for each in messages):
            return user_turns(messages, losses)
    return [as_text(value)]


def _expectations(test: Mapping[str, Any], losses: Losses) -> Cells:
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
