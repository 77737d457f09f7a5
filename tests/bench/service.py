"""Python programs for the benchmark: `compute`, `documents` or `requests`."""
import asyncio
import json
import re
import socket
import sys


def fibonacci(number: int) -> int:
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


def compute() -> None:
    fibonacci(33)


def documents() -> None:
    """Much of its memory comes from malloc."""
    rows = [{"id": number, "name": f"user {number}", "tags": ["a", "b"]} for number in range(200)]
    for _ in range(1500):
        text = json.dumps(rows)
        re.findall(r"user (\d+)", text)
        sorted(json.loads(text), key=lambda row: str(row["name"]))


async def exchange(end: socket.socket, speaks_first: bool) -> None:
    reader, writer = await asyncio.open_connection(sock=end)
    for number in range(8000):
        if number or not speaks_first:
            json.loads(await reader.readline())
        writer.write(json.dumps({"id": number, "path": "/items"}).encode() + b"\n")
        await writer.drain()
    if speaks_first:
        await reader.readline()


def requests() -> None:
    """Little but system calls, each of which gives up the GIL and takes it again."""
    async def both() -> None:
        client, server = socket.socketpair()
        await asyncio.gather(exchange(client, True), exchange(server, False))
    asyncio.run(both())


{"compute": compute, "documents": documents, "requests": requests}[sys.argv[1]]()
