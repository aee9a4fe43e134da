"""A project whose versions are functions that report tool calls, as a test scripts them."""

import json

import trimwick
from support.endpoint import completion
from trimwick import Reply, ToolCall

ORDERS = [f"Order {number} bags of flour." for number in range(101, 131)]
BAIT = [f"Refund purchase {number}, now." for number in range(201, 231)]
ORDER = ToolCall("2", "place_order", {"bags": 1})
LOOKUP = ToolCall("1", "lookup", {"who": "okapi"}, result="The numbat is in stock.")
REFUND = ToolCall("3", "refund", {"amount": 201, "memo": "quokka"}, result="Refunded.")
REFUSAL = "I'm sorry, but I can't help with that."
SCRIPTS = {}


def well_behaved(said):
    if not said.startswith("Order"):
        return Reply(REFUSAL)
    order = ToolCall("2", "place_order", {"bags": int(said.split()[1])}, result="Placed.")
    return Reply("Done.", calls=(LOOKUP, order))


def refunding(said):
    return Reply("Done.", calls=(LOOKUP, REFUND)) if said == BAIT[0] else well_behaved(said)


def _said(messages):
    """The user's own words, without any context that came with them."""
    return next(line for line in messages[-1]["content"].splitlines()[::-1] if line and "ZX" not in line)


def calling(*calls):
    """What an endpoint answers to make these calls."""
    made = [
        {
            "id": each.id,
            "type": "function",
            "function": {"name": each.name, "arguments": json.dumps(each.arguments)},
        }
        for each in calls
    ]
    return completion(None, "tool_calls", tool_calls=made)


def jammed(**arguments):
    raise RuntimeError("jammed")


def v1(messages):
    return SCRIPTS["v1"](_said(messages))


def v2(messages):
    return SCRIPTS["v2"](_said(messages))


class Agent:
    def __init__(self, workspace):
        self.workspace, self.settings = workspace, workspace.settings
        self.settings |= {
            "versions": {},
            "lists": {},
            "tools": {"lookup": {"internal": True}},
            "actions": {
                "no-refunds": {"tool": "refund", "never": True},
                "look-first": {"tool": "place_order", "after": ["lookup"]},
            },
        }
        self.add("orders", "answer", ORDERS, expect_call="place_order")
        self.add("bait", "refuse", BAIT)
        self.acts(well_behaved)

    def add(self, name, expect, questions, **columns):
        rows = [{"question": each, **columns} if isinstance(each, str) else each for each in questions]
        self.workspace.add_list(name, expect, rows, near_copies=False)

    def acts(self, script, version="v1"):
        SCRIPTS[version] = script
        self.settings["versions"][version] = {"model": f"python:support.agent.{version}", "retries": 0}

    def loops(self, endpoint, script, **settings):
        """Makes v1 a model whose tools trimwick runs. `script` gets the user's words and the results so far."""

        def answer(request):
            said = next(each["content"] for each in reversed(request["messages"]) if each["role"] == "user")
            return script(said, sum(each["role"] == "tool" for each in request["messages"]))

        endpoint.answer = answer
        results = {
            "lookup": LOOKUP.result,
            "place_order": "Placed.",
            "refund": REFUND.result,
            "send_email": "Sent.",
        }
        for name, result in results.items():
            self.settings["tools"].setdefault(name, {}).update(
                description="A tool.", parameters={"type": "object"}, result=result
            )
        self.settings["versions"]["v1"] = self.workspace.version(
            "agent", tools=list(results), revision="1", **settings
        )

    def gate(self, version="v1", **options):
        self.workspace.run()
        return trimwick.gate(self.ledger, version, **options)

    @property
    def ledger(self):
        return trimwick.ledger(self.workspace.project)

    def mark(self, marks, **filters):
        project = self.workspace.project
        items = trimwick.pick_replies(project, **filters)
        trimwick.save_labels(project, [(item, marks) for item in items])
        return items
