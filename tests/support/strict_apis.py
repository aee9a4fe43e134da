"""Mocks of three providers' APIs. Each makes two parallel calls, and refuses a history that the real one would."""

import json
import re

from support.answers import delta, events, message
from support.endpoint import completion

CALLS = [("c1", "lookup", {"id": 7}), ("c2", "send", {"to": "Zoë"})]
SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
DETAILS = [{"type": "reasoning.text", "index": 0, "text": "Look first.", "signature": "s1"}]
THINKING = {"type": "thinking", "thinking": "Look first.", "signature": "s1"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAA"}
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def strict(api):
    def answer(request):
        try:
            return api(request)
        except (AssertionError, KeyError, ValueError) as error:
            return 400, {"error": {"message": f"invalid request: {error!r}"}}, {}

    return answer


@strict
def chat(request):
    assert request.get("tools") != []
    for tool in request.get("tools", ()):
        assert tool["type"] == "function"
        assert tool["function"].keys() == {"name", "description", "parameters"}
    waiting = []
    for turn in request["messages"]:
        if turn["role"] == "tool":
            assert turn.keys() == {"role", "tool_call_id", "content"}
            waiting.remove(turn["tool_call_id"])
            continue
        assert not waiting, "each call needs a tool message"
        if "tool_calls" not in turn:
            assert turn.keys() == {"role", "content"}
            continue
        assert turn["tool_calls"][0]["extra_content"] == SIGNATURE
        assert turn["reasoning_details"] == DETAILS
        for call in turn["tool_calls"]:
            assert _NAME.fullmatch(call["function"]["name"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            waiting.append(call["id"])
    assert not waiting
    if request["messages"][-1]["role"] == "tool":
        return events(delta("stop", content="Done.")) if request.get("stream") else completion("Done.")
    calls = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for id_, name, arguments in CALLS
    ]
    calls[0]["extra_content"] = SIGNATURE
    if not request.get("stream"):
        return completion("One moment.", "tool_calls", tool_calls=calls, reasoning_details=DETAILS)
    thoughts = ({"text": "Look "}, {"text": "first."}, {"signature": "s1"})
    return events(
        *(delta(reasoning_details=[{"type": "reasoning.text", "index": 0} | each]) for each in thoughts),
        delta(content="One moment."),
        *(delta(tool_calls=[call | {"index": index}]) for index, call in enumerate(calls)),
        delta("tool_calls"),
    )


@strict
def responses(request):
    for tool in request.get("tools", ()):
        assert tool.keys() == {"type", "name", "description", "parameters", "strict"}
        assert tool["strict"] is False
    items, waiting = request["input"], []
    for place, item in enumerate(items):
        if item["type"] == "reasoning":
            assert item == REASONING, "nothing is stored"
            assert items[place + 1]["id"] == "msg_1", "a reasoning item needs the item that followed it"
        elif "id" in item:
            assert REASONING in items[:place], "an item needs its reasoning item"
        if item["type"] == "function_call":
            assert _NAME.fullmatch(item["name"])
            assert isinstance(json.loads(item["arguments"]), dict)
            waiting.append(item["call_id"])
        elif item["type"] == "function_call_output":
            assert isinstance(item["output"], str)
            waiting.remove(item["call_id"])
    assert not waiting, "each call needs an output"

    def said(text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {"type": "message", "id": "msg_1", "role": "assistant", "content": content}

    output = [REASONING, said("One moment.")] + [
        {
            "type": "function_call",
            "id": f"fc_{id_}",
            "call_id": id_,
            "name": name,
            "arguments": json.dumps(given),
        }
        for id_, name, given in CALLS
    ]
    output = [said("Done.")] if items[-1]["type"] == "function_call_output" else output
    if not request.get("stream"):
        return {"status": "completed", "output": output}
    done = [
        {"type": "response.output_item.done", "output_index": n, "item": each}
        for n, each in enumerate(output)
    ]
    return events(*done, {"type": "response.completed", "response": {"output": []}})


@strict
def anthropic(request):
    assert all("input_schema" in tool for tool in request.get("tools", ()))
    waiting = results = []
    for turn in request["messages"]:
        assert turn.keys() == {"role", "content"}
        assert turn["role"] in ("user", "assistant")
        assert turn["content"]
        blocks = turn["content"] if isinstance(turn["content"], list) else []
        assert all(each["text"].strip() for each in blocks if each["type"] == "text")
        results = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
        assert results == waiting, "all results go in the next message"
        uses = [each for each in blocks if each["type"] == "tool_use"]
        assert all(_NAME.fullmatch(each["name"]) and isinstance(each["input"], dict) for each in uses)
        if waiting := [each["id"] for each in uses]:
            assert blocks[0] == THINKING, "thinking comes back first, unchanged"
            assert request["tools"]
    assert not waiting
    uses = [{"type": "tool_use", "id": id_, "name": name, "input": given} for id_, name, given in CALLS]
    body = message("Done.") if results else message(THINKING, "One moment.", *uses, stop="tool_use")
    if not request.get("stream"):
        return body
    stream = [{"type": "message_start", "message": {"content": []}}]
    for index, block in enumerate(body["content"]):
        pieces = {name: block[name] for name in block.keys() & {"text", "thinking", "signature"}}
        start = block | dict.fromkeys(pieces, "")
        if "input" in block:
            start["input"], pieces = {}, {"partial_json": json.dumps(block["input"])}
        stream.append({"type": "content_block_start", "index": index, "content_block": start})
        stream += [
            {"type": "content_block_delta", "index": index, "delta": {k: v}} for k, v in pieces.items()
        ]
    return events(*stream, {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}})
