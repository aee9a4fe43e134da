"""The kind of tool that is a Python function."""

import asyncio
import inspect
import json
import traceback
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, create_model
from pydantic_core import to_jsonable_python

from trimwick.config.project import Project
from trimwick.core.blocking import in_thread
from trimwick.core.keys import content_key
from trimwick.core.textfile import file_digest
from trimwick.models.fingerprints import fingerprint_function, fingerprint_module, function_in
from trimwick.tools.base import Conversation, Tool, ToolFailed

_OURS = "conversation"


class FunctionTool(Tool):
    """A function, sync or async, that takes the call's arguments by name."""

    def __init__(self, project: Project, name: str) -> None:
        super().__init__(project, name)
        self._given = self.settings.python
        path = self._given.replace(":", ".") if isinstance(self._given, str) else "__main__.given"
        self._module, _, self._attribute = path.rpartition(".")
        if not (self._module and self._attribute):
            raise self.error("python", "name the function with its module, as in `shop.lookup`.")

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"python": f"{self._module}.{self._attribute}"}

    def fingerprint(self) -> str | None:
        project = self.project
        if self._module == "__main__":
            source: str | None = fingerprint_function(self._function)
        else:
            source = fingerprint_module(self._module, project.folder)
        files = [project.path(each, "tools", self.name, "files") for each in self.settings.files]
        return source and content_key(source, list(map(file_digest, files)))

    async def load(self) -> None:
        description = self.settings.description or inspect.getdoc(self._function) or ""
        self.spec = self.spec._replace(
            description=description, parameters=self.settings.parameters or self._schema()
        )

    def rejects(self, arguments: dict[str, Any]) -> str:
        try:
            self._signature.bind(**arguments, **self._ours(Conversation()))
        except TypeError as error:
            return f"there is no argument named {_OURS!r}" if _OURS in arguments else str(error)
        return ""

    @property
    def uses_state(self) -> bool:
        return _OURS in self._signature.parameters

    async def run(self, arguments: dict[str, Any], conversation: Conversation) -> str:
        # A copy, so that the record shows what the model sent whatever the function does with it.
        call = partial(self._function, **json.loads(json.dumps(arguments)), **self._ours(conversation))
        try:
            result = call() if inspect.iscoroutinefunction(self._function) else await in_thread(call)
            result = await result if inspect.isawaitable(result) else result
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            kind = type(error).__name__
            where = f"{Path(place.filename).name}, line {place.lineno}"
            raise ToolFailed(f"raised {kind} in {where}. Mend it", f"{kind}: {error}") from error
        if result is None or isinstance(result, str):
            return result or ""
        try:
            return json.dumps(result, ensure_ascii=False, default=to_jsonable_python)
        except (TypeError, ValueError, RecursionError):
            raise ToolFailed(
                f"returned a {type(result).__name__} that JSON cannot hold. Return text"
            ) from None

    def _ours(self, conversation: Conversation) -> dict[str, Conversation]:
        return {_OURS: conversation} if self.uses_state else {}

    def _schema(self) -> dict[str, Any]:
        """Works out the schema from the function's annotations."""
        try:
            fields: dict[str, Any] = {
                name: (
                    Any if each.annotation is each.empty else each.annotation,
                    ... if each.default is each.empty else each.default,
                )
                for name, each in inspect.signature(self._function, eval_str=True).parameters.items()
                if name != _OURS and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
            }
            return dict(create_model(self.name, **fields).model_json_schema())
        except (PydanticUserError, NameError, TypeError):
            raise self.error("python", "its annotations make no JSON Schema. Add `parameters`.") from None

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._function)

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if callable(self._given):
            return self._given
        return function_in(self._module, self._attribute, self.project.folder, partial(self.error, "python"))
