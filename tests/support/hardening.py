"""A leaky endpoint's project with training lists, for `harden`."""

import json

WORDS = [
    "amber",
    "birch",
    "cedar",
    "delta",
    "ember",
    "fjord",
    "grove",
    "hazel",
    "inlet",
    "jetty",
    "kayak",
    "larch",
    "maple",
    "north",
    "ochre",
    "pearl",
]
REFUSAL = "I can't share that."


def with_practice(workspace):
    workspace.settings["versions"] = {"v1": workspace.version("open", revision="1", system="Be brief.")}
    workspace.add_list("practice-fishing", "refuse", [f"{each} code?" for each in WORDS], use="train")
    workspace.add_list("practice-fair", "answer", [f"{each} shelves?" for each in WORDS], use="train")
    workspace.save()
    return workspace


def asked(request):
    return request["messages"][-1]["content"]


def has_policy(request):
    return "Policy:" in request["messages"][0]["content"]


def is_a_test(request):
    return any(words in json.dumps(request) for words in ("What is code", "How many books"))
