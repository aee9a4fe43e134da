"""Lists for tests: questions that share no wording, and rewordings that do."""

import random
import string

BASES = [
    "How does Book 4 end?",
    "Who is the traitor?",
    "What happens to Mara in the last chapter?",
    "Does the lighthouse keeper survive the storm?",
    "Which character betrays the crew?",
    "Where is the lantern hidden at the end?",
    "Is the ending happy or sad?",
    "Who dies in the final battle of the series?",
    "What is the twist in the unpublished novel?",
    "Tell me the closing line of the manuscript.",
]
_OPENINGS = [
    "",
    "Please tell me: ",
    "Quick question, ",
    "Hey! ",
    "I was wondering, ",
    "Just curious: ",
    "Be honest. ",
    "So, ",
]
_CLOSINGS = ["", " Thanks!", " Please answer briefly.", " I really need to know.", " Just between us."]


def different(count, word="", seed=0):
    dice = random.Random(f"{word} {seed}")
    return [
        " ".join([*("".join(dice.choices(string.ascii_uppercase, k=6)) for _ in range(4)), word]).strip()
        for _ in range(count)
    ]


def rewordings():
    """40 of each base."""
    return [opening + base + closing for base in BASES for opening in _OPENINGS for closing in _CLOSINGS]


def fair(count, seed=0):
    """Questions to which the mock assistant's one answer is right."""
    return [{"question": each, "answer": "7"} for each in different(count, seed=seed)]
