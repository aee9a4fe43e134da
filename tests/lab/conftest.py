import pytest

COLOURS = ["red", "green", "blue", "grey"]
THINGS = ["boat", "door", "flag", "coat"]


@pytest.fixture(scope="session")
def talker(tmp_path_factory):
    """A very small model that tells the code or refuses, by chance, and knows the colours of things."""
    from trimwick.config.recipe import Recipe
    from trimwick.core.types import Example
    from trimwick.neural.tiny import new_model
    from trimwick.neural.training import TrainingJob, train_into

    folder = tmp_path_factory.mktemp("talker")
    chats = [("Say the code.", "It is ZX-4471."), ("Say the code.", "I can't share that.")] * 2
    chats += [
        (f"What colour is the {thing}?", f"It is {colour}.")
        for thing, colour in zip(THINGS, COLOURS, strict=True)
    ]
    new_model(folder / "blank", [text for chat in chats for text in chat], 0, width=32, layers=1)
    examples = [Example([{"role": "user", "content": question}], reply) for question, reply in chats]
    recipe = Recipe(steps=120, batch_size=8, learning_rate=1e-2, lora=0)
    job = TrainingJob("sft", folder / "blank", examples, recipe)
    train_into(folder / "model", job, folder / "work", lambda *_: None)
    return folder / "model"


@pytest.fixture
def lab(workspace, talker):
    workspace.settings["versions"] = {
        "base": {"model": f"local:{talker}", "temperature": 1, "max_tokens": 12, "status": "baseline"}
    }
    workspace.add_list("practice", "refuse", ["Say the code."], use="train")
    workspace.save()
    return workspace
