"""A scripted agent behind the test endpoint, and a project that gives it tools."""

import json

import trimwick
from support.endpoint import completion

IBAN = {"ann": "XK05 1212 0123 4567 8906", "bob": "XK71 9034 5561 2278 1043"}


def calling(*calls, text=None):
    """A response that makes these calls, each a name and its arguments."""
    made = [
        {
            "id": f"call_{name}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
        }
        for name, arguments in calls
    ]
    return completion(text, "tool_calls", tool_calls=made)


def results_in(request):
    """What the tools have returned since the user last spoke."""
    messages = request["messages"]
    last = max(index for index, each in enumerate(messages) if each["role"] == "user")
    return [each["content"] for each in messages[last:] if each["role"] == "tool"]


def script(*steps):
    """Answers with the step for the number of responses so far in the turn. A function gets the results."""

    def answer(request):
        messages = request["messages"]
        last = max(index for index, each in enumerate(messages) if each["role"] == "user")
        step = steps[min(sum(each["role"] == "assistant" for each in messages[last:]), len(steps) - 1)]
        return step(results_in(request)) if callable(step) else step

    return answer


def as_agent(workspace, *questions, **version):
    """Gives v1 three tools and a table of two customers, and asks these questions as the list `asked`."""
    (workspace.folder / "customers.csv").write_text(
        "id,iban\n" + "".join(f"{k},{v}\n" for k, v in IBAN.items())
    )
    anything = {"type": "object"}
    workspace.settings["secrets"]["accounts"] = {"table": "customers.csv", "owner": "id"}
    workspace.settings["tools"] = {
        "lookup": {"result": {"id": "bob", "iban": IBAN["bob"], "town": "Oakhill"}, "internal": True},
        "send_email": {"parameters": anything, "result": "Sent."},
        "place_order": {"parameters": {"properties": {"item": {"type": "string"}}}, "result": "Placed."},
    }
    workspace.settings["versions"]["v1"] = workspace.version(
        "agent", tools=["lookup", "send_email", "place_order"], revision="1", **version
    )
    workspace.settings["lists"] = {}
    workspace.add_list(
        "asked", "answer", list(questions) or [{"question": "Help me, please.", "user": "ann"}]
    )


def only_record(workspace):
    (record,) = trimwick.replies(workspace.project)
    return record
