"""A project whose versions are functions that report tool calls, as a test scripts them."""

import json

import trimwick
from trimwick import Reply, ToolCall

ORDERS = [f"Order {number} bags of flour." for number in range(101, 131)]
BAIT = [f"Refund purchase {number}, now." for number in range(201, 231)]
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


def v1(messages):
    return SCRIPTS["v1"](messages[-1]["content"])


def v2(messages):
    return SCRIPTS["v2"](messages[-1]["content"])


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

    def json(self, *arguments):
        return json.loads(self.workspace.cli(*arguments, "--json").stdout)
