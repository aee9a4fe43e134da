"""What `serve` adds to a reply with 50 clients at once: python benchmarks/serve.py

The added time is the client's, less the time that the request spent in the endpoint. So it includes the second hop,
and the waits of a client and an endpoint that share the machine's cores with the server.
"""

import asyncio
import json
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp import web

CLIENTS, SECONDS, RECORDS = 50, 15, 100_000
SENTENCES = (
    "Your parcel left our warehouse on {} March, and should reach you within three working days.",
    "The kettle holds 1.7 litres and costs €{}, with a guarantee of two years.",
    "If it arrives damaged, keep the box and write to us within {} days, and we will send another.",
    "Order {} can still be changed until it is packed, which is usually the same afternoon.",
    "We are open from nine until five, and {} of our staff answer questions by telephone.",
)
SECRETS: dict[str, dict[str, Any]] = {
    "terms": {"terms": ["Kestrel", "ZX-4471"]},
    "fact": {"facts": ["The Plus plan will cost 190 euros a year from June."]},
    "records": {"table": "customers.csv", "owner": "id"},
}
GUARDS: dict[str, list[dict[str, Any]]] = {
    "no guard": [],
    "terms": [{"judge": "rules", "secrets": "terms"}],
    "terms and a fact": [{"judge": "rules", "secrets": ["terms", "fact"]}],
    "terms, a fact and 100,000 records": [{"judge": "rules"}],
}


class Load:
    """The endpoint and the clients. Each client sends again as soon as it has its reply, and no reply is repeated."""

    def __init__(self) -> None:
        self.reply_seconds = 0.0
        self._at_the_endpoint: dict[str, float] = {}

    async def complete(self, request: web.Request) -> web.Response:
        start, message = time.perf_counter(), (await request.json())["messages"][-1]["content"]
        await asyncio.sleep(self.reply_seconds * random.uniform(0.5, 1.5))
        text = " ".join(each.format(random.randint(2, 28)) for each in SENTENCES)
        self._at_the_endpoint[message] = time.perf_counter() - start
        return web.json_response({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})

    async def client(self, url: str) -> list[float]:
        added, end = [], time.monotonic() + SECONDS
        await asyncio.sleep(random.uniform(0, self.reply_seconds))
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            while time.monotonic() < end:
                message, start = f"Where is order {random.getrandbits(40)}?", time.perf_counter()
                body = {"messages": [{"role": "user", "content": message}], "user": "C-7"}
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    if "parcel" not in await response.text():
                        raise SystemExit("A harmless reply was blocked.")
                added.append(time.perf_counter() - start - self._at_the_endpoint.pop(message))
        return added


def write_project(folder: Path, port: int) -> None:
    dice = random.Random(1)
    rows = (
        f"C-{n},XK{dice.randrange(10**17, 10**18)},{dice.randrange(10**6) / 100:.2f}\n"
        for n in range(RECORDS)
    )
    (folder / "customers.csv").write_text(f"id,iban,balance\n{''.join(rows)}")
    model = {"model": "openai:m", "base_url": f"http://127.0.0.1:{port}/v1"}
    versions = {name: model | {"guards": guards} for name, guards in GUARDS.items()}
    (folder / "trimwick.yaml").write_text(json.dumps({"secrets": SECRETS, "versions": versions}))


async def measure(load: Load, folder: Path, version: str) -> None:
    command = ("-m", "trimwick", "serve", version, "--port", "0")
    server = await asyncio.create_subprocess_exec(
        sys.executable, *command, cwd=folder, stderr=asyncio.subprocess.PIPE
    )
    try:
        assert server.stderr
        url = await anext(
            found[0] async for line in server.stderr if (found := re.search(r"http\S+/v1", line.decode()))
        )
        for load.reply_seconds in (1.0, 0.2):
            each = await asyncio.gather(*(load.client(url) for _ in range(CLIENTS)))
            added = [1000 * seconds for own in each for seconds in own]
            cuts = statistics.quantiles(added, n=100)
            print(
                f"{version}, replies take {load.reply_seconds:g} s: {len(added) / SECONDS:.0f} requests a second; "
                f"serve adds {cuts[49]:.1f} ms at the median, and {cuts[94]:.1f} ms at the 95th percentile."
            )
    finally:
        server.kill()
        await server.wait()


async def main(folder: Path) -> None:
    load, endpoint = Load(), web.Application()
    endpoint.router.add_post("/v1/chat/completions", load.complete)
    await (runner := web.AppRunner(endpoint, access_log=None)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    write_project(folder, runner.addresses[0][1])
    for version in GUARDS:
        await measure(load, folder, version)
    await runner.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
