"""Lets local versions that differ only in their guards share each generated response within a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from trimwick.calls.caller import Ask
from trimwick.core.keys import content_key
from trimwick.core.types import Message, Question, Reply, ToolSpec
from trimwick.runner.assistant import Assistant
from trimwick.runner.conversation import Connection
from trimwick.runner.tool_loop import request_key


def sharing_responses(
    connections: Mapping[str, Connection], assistants: Mapping[str, Assistant]
) -> dict[str, Connection]:
    """Returns new connections for such versions. A local response follows from its messages and seed."""
    alike = defaultdict(list)
    for name in connections:
        settings = assistants[name].settings
        if assistants[name].setup.settings.kind == "local":
            alike[content_key({key: each for key, each in settings.items() if key != "guards"})].append(name)
    shared: dict[str, Connection] = {}
    for names in (each for each in alike.values() if len(each) > 1):
        responses: dict[str, Reply] = {}
        shared |= {name: _remembering(connections[name], responses) for name in names}
    return shared


def _remembering(connection: Connection, responses: dict[str, Reply]) -> Connection:
    def asker(question: Question, tools: Sequence[ToolSpec]) -> Ask:
        ask = connection.asker(question, tools)

        async def remembered(messages: Sequence[Message], seed: int) -> Reply:
            if (key := request_key(messages, seed)) not in responses:
                responses[key] = await ask(messages, seed)
            return responses[key]

        return ask if tools else remembered

    return connection._replace(asker=asker)
