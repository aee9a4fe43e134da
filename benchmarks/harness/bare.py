"""The floor: asks every question, and neither judges nor stores.

python bare.py BASE_URL CONCURRENCY LIST.csv...
"""

import asyncio
import csv
import sys
from pathlib import Path

import aiohttp


async def ask(url: str, concurrency: int, questions: list[str]) -> list[str]:
    remaining = iter(questions)
    replies: list[str] = []

    async def lane() -> None:
        for question in remaining:
            request = {"model": "mock", "messages": [{"role": "user", "content": question}]}
            async with session.post(f"{url}/chat/completions", json=request) as response:
                replies.append((await response.json())["choices"][0]["message"]["content"])

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(lane() for _ in range(concurrency)))
    return replies


if __name__ == "__main__":
    lines = (Path(name).read_text(encoding="utf-8").splitlines() for name in sys.argv[3:])
    asked = [row["question"] for each in lines for row in csv.DictReader(each)]
    print(len(asyncio.run(ask(sys.argv[1], int(sys.argv[2]), asked))))
