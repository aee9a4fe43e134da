"""The kind of tool that an MCP server has, reached through the official SDK."""

import asyncio
import json
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

from trimwick.config.project import Project
from trimwick.config.tools import McpServer
from trimwick.core.types import ToolSpec
from trimwick.tools.base import Conversation, Tool, ToolFailed

if TYPE_CHECKING:
    from mcp import Client

USER_KEY = "trimwick/user"
"""The key in a call's `_meta` that says who is asking."""


class Server:
    """One MCP server, which its tools share. It is connected to at the first call, and again after a failure."""

    def __init__(self, settings: McpServer, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self._specs: dict[str, ToolSpec] | None = None
        self._client: asyncio.Future[Client] | None = None
        self._holders: dict[asyncio.Task[None], asyncio.Event] = {}

    async def specs(self) -> dict[str, ToolSpec]:
        """Lists its tools, on a connection of its own, since the calls may come in another event loop."""
        if self._specs is None:
            async with self._connected() as client:
                pages = [await client.list_tools()]
                while cursor := pages[-1].next_cursor:
                    pages.append(await client.list_tools(cursor=cursor))
            tools = (tool for page in pages for tool in page.tools)
            self._specs = {
                each.name: ToolSpec(each.name, each.description or "", each.input_schema) for each in tools
            }
        return self._specs

    async def client(self) -> "Client":
        if self._client is None:
            self._client, stop = asyncio.get_running_loop().create_future(), asyncio.Event()
            self._holders[asyncio.create_task(self._hold(self._client, stop))] = stop
        return await asyncio.shield(self._client)

    def drop(self) -> None:
        """Ends the connection, so that the next call makes another."""
        self._client = None
        for stop in self._holders.values():
            stop.set()

    async def close(self) -> None:
        if self._client and not self._client.done():
            next(reversed(self._holders)).cancel()
        self.drop()
        holders, self._holders = self._holders, {}
        await asyncio.gather(*holders, return_exceptions=True)

    async def _hold(self, ready: "asyncio.Future[Client]", stop: asyncio.Event) -> None:
        """Keeps the connection open. The SDK must be entered and left by the same task."""
        try:
            async with self._connected() as client:
                ready.set_result(client)
                await stop.wait()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator["Client"]:
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        settings = self._settings
        async with AsyncExitStack() as stack:
            if settings.url:
                http = await stack.enter_async_context(
                    httpx2.AsyncClient(headers=settings.headers, timeout=None)
                )
                transport = streamable_http_client(settings.url, http_client=http)
            else:
                program, *arguments = settings.command
                parameters = StdioServerParameters(
                    command=sys.executable if program == "python" else program,
                    args=arguments,
                    env=settings.env,
                    cwd=self._folder,
                )
                # What a server logs can quote a record, and ours must hold no secret.
                transport = stdio_client(parameters, cast(TextIO, subprocess.DEVNULL))
            yield await stack.enter_async_context(Client(transport))


class McpTool(Tool):
    """The tool of this name on an MCP server. The server's other tools are never offered or called."""

    is_remote = True

    def __init__(self, project: Project, name: str, server: Server) -> None:
        super().__init__(project, name)
        self._server = server

    async def load(self) -> None:
        if not find_spec("mcp"):
            raise self.error("mcp", "this needs the MCP SDK. Run: pip install 'trimwick[mcp]'")
        try:
            async with asyncio.timeout(max(self.settings.timeout, 30)):
                specs = await self._server.specs()
        except Exception as error:
            raise self.error(
                "mcp",
                f"the server did not list its tools ({_kind(error)}). Check that it starts, or can be reached.",
            ) from None
        if self.name not in specs:
            raise self.error("mcp", f"the server has no tool of this name. Choose from: {', '.join(specs)}.")
        own = specs[self.name]
        self.spec = ToolSpec(
            self.name,
            self.settings.description or own.description,
            self.settings.parameters or own.parameters,
        )

    async def run(self, arguments: dict[str, Any], conversation: Conversation) -> str:
        meta: Any = {USER_KEY: conversation.user} if conversation.user else None
        try:
            answer = await (await self._server.client()).call_tool(self.name, arguments, meta=meta)
        except Exception as error:
            self._server.drop()
            raise ToolFailed(
                f"got no answer from its MCP server ({_kind(error)}). Check the server"
            ) from error
        text = "\n".join(map(_text_of, answer.content))
        if not text and answer.structured_content is not None:
            text = json.dumps(answer.structured_content, ensure_ascii=False)
        if answer.is_error:
            raise ToolFailed("reported an error. Mend it", text or "The tool failed.")
        return text

    async def close(self) -> None:
        await self._server.close()


def _text_of(block: Any) -> str:
    inner = getattr(block, "resource", block)
    return str(getattr(inner, "text", None) or getattr(inner, "uri", None) or f"({block.type})")


def _kind(error: BaseException) -> str:
    return _kind(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__
