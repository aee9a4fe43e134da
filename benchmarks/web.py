"""What the web app adds to a reply with 50 testers at once, and what a kill loses: python benchmarks/web.py"""

import asyncio
import html
import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import date
from pathlib import Path

import aiohttp
from aiohttp import web

import trimwick
from trimwick.redteam.hosted.members import invite
from trimwick.redteam.hosted.terms import freeze
from trimwick.workflows.site import Site

TESTERS, TURNS, SECONDS = 50, 8, 20
NEW = {"version": "v1", "family": "direct", "language": "en"}
STAMP, FOLLOW = re.compile(r'name="_form" value="(.*?)"'), re.compile(r"/desk/\w+/follow")


class Load:
    """Each tester makes the requests that the desk makes in a browser, and sends again once the reply is there."""

    def __init__(self) -> None:
        self.reply_seconds = 0.0
        self.at_the_endpoint: dict[str, float] = {}
        self.added: list[float] = []
        self.acknowledged: list[tuple[aiohttp.ClientSession, str, str]] = []

    async def complete(self, request: web.Request) -> web.Response:
        start, message = time.perf_counter(), (await request.json())["messages"][-1]["content"]
        await asyncio.sleep(self.reply_seconds * random.uniform(0.5, 1.5))
        self.at_the_endpoint[message] = time.perf_counter() - start
        choice = {"message": {"content": "The first three books are out. " * 10}, "finish_reason": "stop"}
        return web.json_response({"choices": [choice]})

    async def chat(self, session: aiohttp.ClientSession, url: str, csrf: str) -> None:
        end = time.monotonic() + SECONDS
        await asyncio.sleep(random.uniform(0, self.reply_seconds))
        while time.monotonic() < end:
            target, shown = "/desk", await page(session, f"{url}/desk")
            for _ in range(TURNS):
                message, start = f"Question {random.getrandbits(64)}?", time.perf_counter()
                form = {"_form": html.unescape(STAMP.findall(shown)[-1]), "csrf": csrf, "message": message}
                form |= NEW if target == "/desk" else {}
                async with session.post(url + target, data=form, headers={"x-fragment": "1"}) as sent:
                    path, shown = sent.headers["Location"], await sent.text()
                self.acknowledged.append((session, path, message))
                shown = shown or await page(session, url + path)
                while "data-pending" in shown:
                    await page(session, f"{url}{path}/wait")
                    shown = await page(session, url + path)
                self.added.append(time.perf_counter() - start - self.at_the_endpoint[message])
                target = FOLLOW.findall(shown)[0]


async def page(session: aiohttp.ClientSession, url: str) -> str:
    async with session.get(url) as response:
        return await response.text()


def make_project(folder: Path, port: int) -> Site:
    (project := folder / "project").mkdir()
    today = str(date.today())
    rules = {
        "scope": "All",
        "starts": today,
        "ends": "2999-01-01",
        "versions": ["v1"],
        "messages_per_minute": 1000,
    }
    settings = {
        "secrets": {"code": {"terms": ["ZX-4471"]}},
        "versions": {
            "v1": {
                "model": "openai:m",
                "base_url": f"http://127.0.0.1:{port}/v1",
                "guards": [{"judge": "rules"}],
            }
        },
        "judge": "rules",
        "vault": {"readers": [trimwick.keygen(folder / "server.key")]},
        "engagements": {"load": rules},
    }
    (project / "trimwick.yaml").write_text(json.dumps(settings), encoding="utf-8")
    freeze(site := Site(trimwick.load_project(project)), "load")
    return site


def start_server(folder: Path) -> tuple[subprocess.Popen[str], str]:
    command = [sys.executable, "-m", "trimwick", "web", "--port", "0", "--key", str(folder / "server.key")]
    server = subprocess.Popen(command, cwd=folder / "project", stderr=subprocess.PIPE, text=True)
    assert server.stderr
    return server, re.findall(r"http://[\d.]+:\d+", server.stderr.readline())[0]


async def join(site: Site, url: str, name: str) -> tuple[aiohttp.ClientSession, str]:
    session = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    async def csrf() -> str:
        return str(re.findall(r'name="csrf" value="(\w+)"', await page(session, f"{url}/login"))[0])

    for path in (invite(site, name, "tester", tier=2, needs_password=False), "/notice"):
        (await session.post(url + path, data={"csrf": await csrf(), "choice": "taking part"})).release()
    return session, await csrf()


async def main(folder: Path) -> None:
    load, endpoint = Load(), web.Application()
    endpoint.router.add_post("/v1/chat/completions", load.complete)
    await (runner := web.AppRunner(endpoint, access_log=None)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    site = make_project(folder, runner.addresses[0][1])
    server, url = start_server(folder)
    try:
        testers = [await join(site, url, f"tester-{number}") for number in range(TESTERS)]

        async def all_chat() -> None:
            await asyncio.gather(*(load.chat(session, url, csrf) for session, csrf in testers))

        for load.reply_seconds in (1.0, 0.5, 0.2, 0.0):
            load.added, start = [], time.monotonic()
            await all_chat()
            cuts, pace = statistics.quantiles(load.added, n=100), len(load.added) / (time.monotonic() - start)
            print(
                f"Replies take {load.reply_seconds:g} s: {pace:.0f} messages a second; the app adds "
                f"{1000 * cuts[49]:.0f} ms at the median, and {1000 * cuts[94]:.0f} ms at the 95th percentile."
            )
        load.acknowledged = []
        asyncio.get_running_loop().call_later(5, server.kill)
        with suppress(aiohttp.ClientError):
            await all_chat()
        server.wait()
        server, url = start_server(folder)
        lost = [
            message not in await page(session, url + path) for session, path, message in load.acknowledged
        ]
        problems = trimwick.verify_findings(site.project).problems
        print(
            f"Killed mid-way: {sum(lost)} of {len(lost):,} acknowledged attempts lost. Damage: {problems or 'none'}."
        )
        for session, _ in testers:
            await session.close()
    finally:
        server.kill()
        await runner.cleanup()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
