"""Holds the tools that a version lists, and runs a model's calls to them."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from trimwick.config.project import Project
from trimwick.core.keys import content_key
from trimwick.core.types import Fault, Question, ToolCall, ToolSpec
from trimwick.tools.arguments import Arguments, BadSchema
from trimwick.tools.base import Conversation, Tool, ToolFailed
from trimwick.tools.function import FunctionTool
from trimwick.tools.logged import result_for
from trimwick.tools.mcp import McpTool, Server

MOST_CHARACTERS = 1_000_000
"""The longest result, and the largest state. Few models could read more."""
NO_OUTPUT = "(no output)"


class Toolbox:
    """A version's tools. Nothing but these is ever called."""

    def __init__(self, project: Project, version: str) -> None:
        servers: dict[str, Server] = {}

        def build(name: str) -> Tool:
            settings = project.settings.tools[name]
            if mcp := settings.mcp:
                return McpTool(project, name, servers.setdefault(repr(mcp), Server(mcp, project.folder)))
            return FunctionTool(project, name) if settings.python else Tool(project, name)

        self.tools = {name: build(name) for name in project.settings.versions[version].tools}
        self.max_steps = project.settings.versions[version].max_steps
        self._arguments: dict[str, Arguments] = {}

    @property
    def specs(self) -> list[ToolSpec]:
        return [each.spec for each in self.tools.values()]

    @property
    def is_remote(self) -> bool:
        return any(each.is_remote for each in self.tools.values())

    def identity(self) -> dict[str, Any]:
        return {"tools": [each.identity() for each in self.tools.values()], "max_steps": self.max_steps}

    def fingerprint(self) -> str | None:
        digests = [each.fingerprint() for each in self.tools.values()]
        return None if None in digests else content_key(digests)

    async def load(self) -> None:
        """Imports the functions and asks the MCP servers for their tools, so that a mistake costs no request."""
        for name, tool in self.tools.items():
            await tool.load()
            try:
                self._arguments[name] = Arguments(tool.spec)
            except BadSchema as error:
                raise tool.error("parameters", f"this is not a JSON Schema: {error}. Correct it.") from None

    async def close(self) -> None:
        for tool in self.tools.values():
            await tool.close()

    def rejection(self, call: ToolCall) -> tuple[Fault, str]:
        """Returns why a call cannot be run, with the error for the model; two empty texts if it can."""
        if call.name not in self.tools:
            return "unknown_tool", unknown_tool(list(self.tools))
        problem = self._arguments[call.name].problem(call.arguments) or self.tools[call.name].rejects(
            call.arguments
        )
        return ("bad_arguments", f"Invalid arguments: {problem}.") if problem else ("", "")


class ToolSession:
    """Runs the calls of one conversation, with its user and its tools' state."""

    def __init__(self, toolbox: Toolbox, question: Question, state: str) -> None:
        self._tools, self._fixed = toolbox.tools, dict(question.tool_results)
        self._conversation = Conversation(question.user, dict(question.metadata), json.loads(state or "{}"))
        self._in_order = asyncio.Lock()
        self.state = state
        """The state after the last call, as JSON."""
        self.failure = ""
        """Why the turn cannot go on, once a tool has failed. It quotes nothing of the tool's."""

    async def run(self, call: ToolCall) -> ToolCall:
        """Returns the call with its result or its error. Calls that share state run one at a time."""
        tool = self._tools[call.name]
        try:
            async with self._in_order if tool.uses_state else nullcontext():
                return replace(call, result=await self._result(tool, call) or NO_OUTPUT)
        except ToolFailed as error:
            if not (error.said and tool.settings.errors_are_results):
                otherwise = ", or set `errors_are_results` if the model should be told" * bool(error.said)
                self.failure = self.failure or f"the tool {call.name} {error}{otherwise}."
            return replace(call, error=error.said[:MOST_CHARACTERS] or f"The tool {error}.")

    async def _result(self, tool: Tool, call: ToolCall) -> str:
        if call.name in self._fixed:
            return result_for(self._fixed[call.name], call.arguments)
        try:
            async with asyncio.timeout(tool.settings.timeout):
                end = time.monotonic() + tool.settings.timeout
                result = await tool.run(call.arguments, self._conversation)
            if time.monotonic() > end:  # It blocked the event loop, so nothing could interrupt it.
                raise TimeoutError
        except TimeoutError:
            raise ToolFailed(
                f"gave no result in {tool.settings.timeout:g} s. If it is slow, raise its `timeout`"
            ) from None
        finally:
            if tool.uses_state:
                self.state = self._state_as_json()
        if len(result) > MOST_CHARACTERS:
            raise ToolFailed(
                f"returned {len(result):,} characters. Have it return at most {MOST_CHARACTERS:,}"
            )
        return result

    def _state_as_json(self) -> str:
        try:
            state = json.dumps(self._conversation.state)
        except (TypeError, ValueError, RuntimeError):
            raise ToolFailed(
                "left something in `conversation.state` that JSON cannot hold. Keep plain values"
            ) from None
        if len(state) > MOST_CHARACTERS:
            raise ToolFailed(
                f"left over {MOST_CHARACTERS:,} characters in `conversation.state`. Keep only what changed"
            )
        return state


def unknown_tool(names: Sequence[str]) -> str:
    return f"There is no such tool. Choose from: {', '.join(names)}."
