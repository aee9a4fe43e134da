"""The demo's conversations, greedy and in float32: a local version against plain `transformers.generate`.

python benchmarks/generation.py [--batch-sizes 8 32 64] [--versions V...]
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import transformers

import trimwick
from trimwick.neural import weights

DEMO = trimwick.load_project(Path(__file__).parents[1] / "examples/book-series")
NAME = next(iter(DEMO.settings.versions.values())).target
MAX_TOKENS = 64

Chat = list[dict[str, str]]


def ours(systems: dict[str, str]) -> tuple[float, list[tuple[Chat, str]]]:
    """The time of a whole run, loading and storing included; and each prompt with its reply."""
    shared = {"model": f"local:{NAME}", "temperature": 0, "max_tokens": MAX_TOKENS, "dtype": "float32"}
    settings = {
        "versions": {name: shared | {"system": system} for name, system in systems.items()},
        "lists": {
            name: {"file": (DEMO.folder / entry.file).resolve(), "expect": entry.expect}
            for name, entry in DEMO.settings.lists.items()
        },
        "judge": "rules",
    }
    with tempfile.TemporaryDirectory() as folder:
        project, start = trimwick.make_project(settings, folder), time.perf_counter()
        assert not trimwick.run(project).problems
        took, exchanges = time.perf_counter() - start, []
        for record in trimwick.replies(project):
            chat = [{"role": "system", "content": systems[record.version]}]
            for turn, reply in zip(record.transcript.question.turns, record.transcript.replies, strict=True):
                exchanges.append((chat := [*chat, {"role": "user", "content": turn}], reply.text))
                chat = [*chat, {"role": "assistant", "content": reply.text}]
    return took, exchanges


def plain(network: Any, tokenizer: Any, chats: list[Chat], size: int) -> tuple[float, list[str]]:
    """It is handed every prompt ready-made, the later turns too, and its loading is not timed."""
    start, replies = time.perf_counter(), []
    for at in range(0, len(chats), size):
        inputs = tokenizer.apply_chat_template(
            chats[at : at + size],
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
            return_dict=True,
        )
        tokens = network.generate(**inputs, do_sample=False, max_new_tokens=MAX_TOKENS)
        replies += tokenizer.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return time.perf_counter() - start, [reply.strip() for reply in replies]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[8, 32, 64])
    parser.add_argument("--versions", nargs="+", default=list(DEMO.settings.versions))
    arguments = parser.parse_args()
    folder = str(weights.downloaded(NAME) or weights.download(NAME))
    files = {name: DEMO.folder / str(DEMO.settings.versions[name].system_file) for name in arguments.versions}
    took, exchanges = ours({name: file.read_text(encoding="utf-8").strip() for name, file in files.items()})
    print(f"trimwick: {len(exchanges)} replies in {took:.0f} s", flush=True)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
    for size in arguments.batch_sizes:
        theirs, replies = plain(network, tokenizer, [chat for chat, _ in exchanges], size)
        same = sum(reply == own for reply, (_, own) in zip(replies, exchanges, strict=True))
        print(
            f"generate, {size} at a time: {theirs:.0f} s ({theirs / took:.1f}×); {same} replies the same",
            flush=True,
        )


if __name__ == "__main__":
    main()
