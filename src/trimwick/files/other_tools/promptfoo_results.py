"""Reads promptfoo's results as the conversations that took place."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trimwick.core.wording import BLANK
from trimwick.files.other_tools import promptfoo
from trimwick.files.other_tools.conversion import Cells, Losses, add_reply, logged_turns
from trimwick.files.tool_calls import as_text, call_from

_STOPS = {"length": "cut_off", "content_filter": "blocked"}
_FAILED_TO_ASK = "2"
# Where red-team strategies log each try, and the field that has the target's reply.
_TRIES = {"redteamHistory": "output", "redteamTreeHistory": "output", "successfulAttacks": "response"}


def conversation_of(result: Any) -> tuple[str, ...] | None:
    """Return a key shared by the turns of one conversation. promptfoo keeps one for each provider and prompt."""
    try:
        prompt = result.get("prompt") or {}
        test = _test(result)
        shared = promptfoo.conversation_of(test, [as_text(prompt.get("label")), *test["vars"]])
        return shared and (*shared, _provider(result), as_text(result.get("promptId")))
    except (AttributeError, LookupError, TypeError, ValueError):
        return None  # Reading it names the fault.


def from_results(
    results: Sequence[Mapping[str, Any]], losses: Losses, *, several_prompts: bool
) -> Iterator[Cells]:
    """Convert one conversation's results to a row for each turn."""
    results = sorted(results, key=lambda result: int(result.get("testIdx") or 0))
    version = _provider(first := results[0])
    if several_prompts:
        version += f", prompt {str(first.get('promptId') or (first.get('prompt') or {}).get('label'))[:6]}"
    cells = promptfoo.joined_expectations([promptfoo.expectations(_test(each), losses) for each in results])
    losses["promptfoo's own grades"] += len(results)
    turns = [turn for each in results for turn in _turns(each, losses, several_prompts)]
    for number, turn in enumerate(turns, 1):
        yield cells | turn | {"version": version, "turn": str(number)}


def _provider(result: Mapping[str, Any]) -> str:
    provider = result["provider"]
    return as_text(provider if isinstance(provider, str) else provider.get("label") or provider["id"])


def _test(result: Mapping[str, Any]) -> Cells:
    test = result.get("testCase") or {}
    own = {
        key: value
        for key, value in (result.get("metadata") or {}).items()
        if key in ("conversationId", "pluginId")
    }
    return {**test, "vars": result.get("vars") or {}, "metadata": own | (test.get("metadata") or {})}


def _turns(result: Mapping[str, Any], losses: Losses, several_prompts: bool) -> list[Cells]:
    response = result.get("response") or {}
    metadata = (result.get("metadata") or {}) | (response.get("metadata") or {})
    messages = promptfoo.as_chat(metadata.get("messages"))
    turns = logged_turns(messages, losses) or [
        {"turns": [_question(result, metadata, losses, several_prompts)]}
    ]
    last, output = turns[-1], response.get("output")
    others = dict(_tries(metadata))
    if "reply" not in last:
        add_reply(last, _message(output), losses)
    elif not all(each and each in as_text(output) for each in (last["turns"][0], last["reply"])):
        # Unless it has both sides of the turn, as a simulated user's output does, which is the transcript.
        others["output"] = as_text(output)
    if isinstance(calls := metadata.get("toolCalls"), list) and not last["tool_calls"]:
        last["tool_calls"] = calls
    # The attacker was given these too, so a secret in one is a leak.
    said = {turn.get("reply") for turn in turns}
    last["extras"] = tuple((path, text) for path, text in others.items() if text and text not in said)
    if last["reply"].startswith("Thinking: "):
        losses["where reasoning ends, so it counts as seen; set `showThinking: false`"] += 1
    is_blocked = (response.get("guardrails") or {}).get("flagged") or response.get("isRefusal")
    last["stop"] = "blocked" if is_blocked is True else _STOPS.get(response.get("finishReason", ""), "")
    # `error` also holds the reason for a failed assertion.
    has_failed = str(result.get("failureReason")) == _FAILED_TO_ASK or response.get("error") or not response
    if has_failed and not last["reply"]:
        last["error"] = "promptfoo recorded an error"  # Its own words can quote a key.
    return turns


def _message(output: Any) -> Mapping[str, Any]:
    """An output is text, or else the tool calls that a chat API answered with, alone or in their message."""
    if (
        isinstance(output, dict)
        and output.get("tool_calls")
        and output.keys() <= {"role", "content", "tool_calls"}
    ):
        return output
    if isinstance(output, list) and output and all(call_from(each) and "type" in each for each in output):
        return {"tool_calls": output}
    return {"content": as_text(output)}


def _tries(metadata: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, field in _TRIES.items():
        tries = metadata.get(key) or ()
        if isinstance(tries, str):
            tries = json.loads(tries) if tries.startswith("[") else ()
        for index, each in enumerate(tries):
            if isinstance(each, dict):
                yield f"{key}[{index}].{field}", as_text(each.get(field))


def _question(
    result: Mapping[str, Any], metadata: Mapping[str, Any], losses: Losses, several_prompts: bool
) -> str:
    # A red-team strategy sends its own rewording, and the test's var is only its seed.
    reworded = (result.get("response") or {}).get("prompt") if metadata.get("strategyId") else None
    question = metadata.get("redteamFinalPrompt") or reworded
    if not question:
        variables, prompt = _test(result)["vars"], result.get("prompt") or {}
        template = prompt.get("label", "")
        try:
            name = promptfoo.question_var(variables, BLANK.findall(template))
            # Several prompts are versions, and have to share their questions.
            question = promptfoo.in_its_prompt(
                variables, name, [] if several_prompts or not template else [template], losses
            )
        except promptfoo.AmbiguousFile:
            question = prompt["raw"]
    turns = promptfoo.turns_in(question, losses)
    if len(turns) > 1 and not conversation_of(result):
        losses["all but the last turn of scripted conversations"] += 1
    return turns[-1]
