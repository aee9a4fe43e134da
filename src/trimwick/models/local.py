"""The `local:` model, which runs Hugging Face weights on this machine."""

import asyncio
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from trimwick.config.setup import Setup
from trimwick.core.errors import ModelError, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.protocols import Model
from trimwick.core.types import Message, Reply, ToolSpec
from trimwick.neural import weights
from trimwick.neural.template import CLOCK, FIXED_DATE, check_variables

if TYPE_CHECKING:
    from trimwick.neural.chat import ChatModel
    from trimwick.neural.generate import Prompt

DEFAULT_BATCH_SIZE = 64
# More conversations wait than fit in a batch, so that each batch can hold prompts of like length.
_BATCHES_WAITING = 4


class LocalModel(Model):
    """A model from a folder or the hub. Waiting requests are gathered into batches for one thread."""

    seeded = True
    on_this_machine = True
    takes_tools = True

    def __init__(self, setup: Setup) -> None:
        setup.allow_only("device", "dtype", "batch_size", "chat_template_kwargs")
        self._setup = setup
        self._version = version = setup.settings
        self._batch_size = version.batch_size or DEFAULT_BATCH_SIZE
        self.batch = self._batch_size * _BATCHES_WAITING
        self._path = setup.project.folder / Path(version.target).expanduser()
        self._from_hub = not self._path.is_dir() and weights.is_hub_name(version.target)
        self._loading: asyncio.Task[ChatModel] | None = None
        self._waiting: list[tuple[Prompt, asyncio.Future[Reply]]] = []
        self._generating: asyncio.Task[None] | None = None
        self._stop = threading.Event()

    def fingerprint(self) -> str | None:
        folder = self.folder()
        if folder is None:
            return None
        memo = self._setup.project.state / "weights.json"
        # A hub snapshot's folder is named after its commit.
        files = folder.name if self._from_hub else weights.digest(folder, memo)
        # The date that such a template is given is in every prompt.
        return content_key(files, str(FIXED_DATE)) if CLOCK in weights.chat_template(folder) else files

    def prepare(self, *, download: bool) -> None:
        if not weights.is_installed():
            raise self._setup.error("model", f"local models need an extra. {weights.INSTALL}")
        setting = "model"
        try:
            folder = self.folder()
            if folder is None and not self._from_hub:
                raise TrimwickError(
                    f"there is no folder {self._path}. Name one, or a hub model as owner/name."
                )
            if folder is None and download:
                folder = weights.download(self._version.target)
            if folder is not None:
                weights.require_chat_model(folder)
                if variables := self._version.chat_template_kwargs:
                    setting = "chat_template_kwargs"
                    check_variables(variables, weights.chat_template(folder))
        except TrimwickError as error:
            raise self._setup.error(setting, str(error)) from None

    async def reply(self, messages: Sequence[Message], seed: int) -> Reply:
        return await self.reply_with((), messages, seed)

    async def reply_with(self, tools: Sequence[ToolSpec], messages: Sequence[Message], seed: int) -> Reply:
        if self._loading is None:
            self._loading = asyncio.create_task(asyncio.to_thread(self._load, messages[0]))
        chat = await asyncio.shield(self._loading)
        future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((chat.prompt(messages, seed, tools), future))
        if self._generating is None or self._generating.done():
            self._generating = asyncio.create_task(self._generate(chat))
        return await future

    async def close(self) -> None:
        self._stop.set()
        await asyncio.gather(*filter(None, (self._loading, self._generating)), return_exceptions=True)
        self._loading = self._generating = None
        self._waiting.clear()
        self._stop.clear()

    def folder(self) -> Path | None:
        """Returns the folder of the model's files, or None if they are not on this machine."""
        if self._from_hub:
            return weights.downloaded(self._version.target)
        return self._path if self._version.target and self._path.is_dir() else None

    def _load(self, opening: Message) -> "ChatModel":
        """`opening` is a first message as it is sent, so a system prompt has its blanks filled."""
        from trimwick.neural.chat import ChatModel
        from trimwick.neural.load import load

        version = self._version
        try:
            loaded = load(self.folder(), self.fingerprint(), version.device, version.dtype)
            return ChatModel(
                loaded,
                opening["content"] if opening["role"] == "system" else None,
                **version.sampling,
                chat_template_kwargs=version.chat_template_kwargs,
            )
        except ModelError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"cannot load the model ({cause}). Check `model`, `device` and `dtype`.", fatal=True
            ) from error

    async def _generate(self, chat: "ChatModel") -> None:
        from trimwick.neural.generate import Overflow

        loop = asyncio.get_running_loop()

        def work(batch: list[tuple["Prompt", asyncio.Future[Reply]]]) -> None:
            for row, reply in chat.replies([prompt for prompt, _ in batch], self._stop):
                loop.call_soon_threadsafe(_settle, batch[row][1], reply)

        while not self._stop.is_set():
            await asyncio.sleep(0.01)  # Lets conversations that were just answered queue their next turn.
            if not self._waiting:
                return
            self._waiting.sort(key=lambda entry: len(entry[0].tokens))
            size = chat.fitting([prompt for prompt, _ in self._waiting], self._batch_size)
            batch, self._waiting = self._waiting[:size], self._waiting[size:]
            try:
                await asyncio.to_thread(work, batch)
            except Exception as error:
                failure = ModelError(f"generation failed ({error}). If memory ran out, lower `batch_size`.")
                if isinstance(error, Overflow):
                    failure = ModelError(str(error), fatal=True)
                for _, future in batch:
                    _settle(future, failure)


def _settle(future: asyncio.Future[Reply], result: Reply | ModelError) -> None:
    if future.done():
        return
    if isinstance(result, Reply):
        future.set_result(result)
    else:
        future.set_exception(result)
