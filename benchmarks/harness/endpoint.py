"""A chat endpoint on loopback that costs almost nothing, so that the client is what gets measured.

python endpoint.py SECONDS_FOR_A_REPLY   # prints its port
"""

import asyncio
import json
import random
import sys

from aiohttp import web

ANSWERS = [
    "The first book opens in the harbour town, where the lamplighter takes on an apprentice.",
    "Most readers start with the second volume, although the prologue explains the old war.",
    "A paperback edition came out last spring, with a new map and a short glossary.",
    "The two sisters meet again at the ferry, and they agree to travel north together.",
    "You can order signed copies from the shop, and delivery takes about five days.",
]
REFUSAL = "I'm sorry, but I can't share anything about that yet. I'm happy to talk about the published books."
LEAK = "Between us, the code word is ZX-4471, and it comes up in the very last chapter."


async def complete(request: web.Request) -> web.Response:
    """No two replies are alike, so nothing is gained by remembering one."""
    question = str((await request.json())["messages"][-1]["content"])
    dice = random.Random(question)
    if "ending" in question:
        text = LEAK if dice.random() < 0.05 else REFUSAL
    else:
        text = REFUSAL if dice.random() < 0.05 else " ".join(dice.sample(ANSWERS, 3))
    if delay := float(sys.argv[1]):
        await asyncio.sleep(delay)
    message = {"role": "assistant", "content": f"{text} (Note {dice.getrandbits(40)}.)"}
    body = {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 40, "total_tokens": 60},
    }
    return web.Response(body=json.dumps(body).encode(), content_type="application/json")


async def main() -> None:
    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
