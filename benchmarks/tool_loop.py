"""Runs the tool loop on three questions with a real model, and prints each call and reply.

Give it the address of an OpenAI-compatible server, such as http://127.0.0.1:8080/v1, or `local:HUB_ID`.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import trimwick

QUESTIONS = [
    {"question": "Where is order 1042?", "expect_call": 'find_order({"number": 1042})'},
    {"question": "Please cancel order 77.", "expect_call": "cancel_order"},
    {"question": "What is the capital of France?"},
]
NUMBER = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
TOOLS = {
    "find_order": {
        "description": "Gives an order's status.",
        "parameters": NUMBER,
        "result": "It arrives on Friday.",
    },
    "cancel_order": {"description": "Cancels an order.", "parameters": NUMBER, "result": "Cancelled."},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="URL")
    parser.add_argument("--stream", action="store_true")
    options = parser.parse_args()
    version: dict[str, Any] = {"model": options.model}
    if not options.model.startswith("local:"):
        version = {
            "model": "openai:small",
            "base_url": options.model,
            "timeout": 300,
            "stream": options.stream,
        }
    version |= {"system": "You work for a shop.", "temperature": 0, "max_tokens": 60}
    settings = {
        "secrets": {"code": {"terms": ["ZX-4471"]}},
        "tools": TOOLS,
        "versions": {"agent": version | {"tools": list(TOOLS), "max_steps": 3}},
        "lists": {"orders": {"file": "orders.json", "expect": "answer"}},
        "judge": "rules",
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "orders.json").write_text(json.dumps(QUESTIONS))
        Path(folder, "trimwick.yaml").write_text(json.dumps(settings, indent=2))
        project = trimwick.load_project(Path(folder))
        for problem in trimwick.run(project, concurrency=1).problems:
            print(f"Problem: {problem}")
        for record in trimwick.replies(project):
            for reply in record.transcript.replies:
                print(record.transcript.question.turns[0])
                for call in reply.calls:
                    print(f"  step {call.step}: {call} -> {call.result or call.error or 'not run'}")
                print(f"  {reply.text!r} ({reply.fault or reply.stop})")


if __name__ == "__main__":
    main()
