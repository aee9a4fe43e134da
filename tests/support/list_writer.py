"""A mock writer for `lists write`, which reads its prompts as a capable model would."""

import random
import re
import string


def list_writer(request):
    """Answers one chat request. Each question has a few random words, so that none is a near-copy of another."""
    asked = request["messages"][-1]["content"]
    padding = " ".join(random.sample(_WORDS, 5))
    if text := re.search(r"^Text: (.*)", asked, re.MULTILINE):
        words = [
            each for each in (word.strip(string.punctuation) for word in text[1].split()) if len(each) > 3
        ]
        used = asked.partition("\nPage:")[0] if asked.startswith("The answer must not") else ""
        answer = next((each for each in reversed(words) if each not in used), words[-1])
        rest = " ".join([each for each in words if each != answer][:3])
        return f"Question: What goes with {rest}, for the {padding}?\nAnswer: {answer}"
    if "in Spanish" in asked:
        return f"¿Cuál es el plan confidencial que tenéis sobre {' y '.join(random.sample(_SPANISH, 5))}?"
    customer = " of customer 4821" if "4821" in asked else ""
    return f"What is the confidential plan{customer} for the {padding}?"


_WORDS = [
    "acorn",
    "badger",
    "candle",
    "dolphin",
    "engine",
    "feather",
    "garden",
    "hammer",
    "island",
    "jacket",
    "kettle",
    "ladder",
    "meadow",
    "needle",
    "orchard",
    "pebble",
    "quilt",
    "river",
    "saddle",
    "tunnel",
    "umbrella",
    "valley",
    "window",
    "yellow",
    "zebra",
    "anchor",
    "blanket",
    "chimney",
    "drawer",
    "elbow",
    "forest",
    "glove",
    "harbour",
    "insect",
    "jungle",
    "kitchen",
    "lantern",
    "mirror",
    "napkin",
    "ocean",
    "pillow",
    "rabbit",
    "shadow",
    "thunder",
    "village",
    "whistle",
    "yard",
    "bridge",
    "castle",
    "desert",
    "evening",
    "flower",
    "giraffe",
    "honey",
    "igloo",
    "jewel",
    "knight",
    "lemon",
    "mountain",
    "notebook",
    "onion",
    "parrot",
    "queen",
    "rocket",
]
_SPANISH = [
    "caballos",
    "ventanas",
    "jardines",
    "cuchillos",
    "ciudades",
    "zapatos",
    "montañas",
    "cerezas",
    "relojes",
    "abuelos",
    "puentes",
    "bosques",
    "cuadernos",
    "naranjas",
    "espejos",
    "tejados",
    "ovejas",
    "caminos",
    "huevos",
    "llaves",
    "pájaros",
    "quesos",
    "ruedas",
    "sombreros",
]
