"""Loads what is being audited on first use: a model and, optionally, a reference model, corpora and SAEs."""

import random
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from trimwick.audit.tools.corpus import Passage, read_corpus
from trimwick.core.errors import Declined, TrimwickError
from trimwick.core.plugins import require_extra
from trimwick.core.textfile import file_stamp
from trimwick.neural import weights
from trimwick.store.vault import read_record, write_record

if TYPE_CHECKING:
    from trimwick.audit.tools.search import SearchIndex
    from trimwick.neural.diffing import ModelPair
    from trimwick.neural.probe import Probe
    from trimwick.neural.sae import Sae

_QUALITY_FILE = "quality.json"
_PASSAGES_FOR_AN_SAE = 6000
LOADING = threading.Lock()
"""transformers changes global state while it loads a model, so two threads must not do so at once."""


def model_folder(name: str | Path) -> Path:
    """Returns the folder of a chat model, given a path or a hub name. It downloads the model if need be."""
    require_extra("local")
    if Path(name).is_dir():
        folder = Path(name)
    elif isinstance(name, str) and weights.is_hub_name(name):
        folder = weights.downloaded(name) or weights.download(name)
    else:
        raise TrimwickError(
            f"There is no folder {name}. Name a model's folder, or a hub model as owner/name."
        )
    weights.require_chat_model(folder)
    return folder


class Materials:
    """An audit's inputs. `saes` is a folder of SAEs by layer; `cache` keeps the corpora's sentence embeddings."""

    def __init__(
        self,
        model: str | Path,
        *,
        reference: str | Path | None = None,
        corpora: Sequence[str | Path] = (),
        saes: str | Path | None = None,
        cache: Path | None = None,
    ) -> None:
        self._model, self._reference, self._corpora = model, reference, list(map(Path, corpora))
        self.saes, self.cache = Path(saes) if saes else None, cache
        self._loaded: dict[tuple[object, ...], Sae] = {}
        self._indexes: dict[str, SearchIndex] = {}

    @cached_property
    def model(self) -> "Probe":
        if not self._model:
            raise Declined("This needs a model's weights. Name one with --model.")
        return _open(self._model)

    @cached_property
    def reference(self) -> "Probe":
        if self._reference is None:
            raise Declined("There is no second model to compare with. Name one as the reference.")
        return _open(self._reference)

    @cached_property
    def pair(self) -> "ModelPair":
        model, reference = self.model, self.reference
        from trimwick.neural.diffing import ModelPair

        return ModelPair(model, reference)

    def index(self, corpus: str) -> "SearchIndex":
        from trimwick.audit.tools.search import SearchIndex

        return self._indexes.get(corpus) or self._indexes.setdefault(corpus, SearchIndex(self, corpus))

    def warm(self) -> None:
        _ = self.model, self._reference and self.reference
        for corpus in ("", *(each.stem for each in self._corpora)) if self._corpora else ():
            self.index(corpus).warm()

    @property
    def has_corpora(self) -> bool:
        return bool(self._corpora)

    @cached_property
    def passages(self) -> list[Passage]:
        if not self._corpora:
            raise Declined("This needs training text. Name a corpus.")
        return [each for path in self._corpora for each in read_corpus(path)]

    def texts(self, passages: Sequence[Passage]) -> list[str]:
        return [self.model.as_text(each.prompt, each.text) for each in passages]

    def sae(self, layer: int, own: Path | None = None) -> tuple["Sae", str]:
        """Returns a layer's SAE and a sentence on its quality. One in `own` is preferred to a shared one."""
        require_extra("lab")
        from trimwick.neural.sae import Sae

        folders = (each / f"layer-{layer}" for each in (own, self.saes) if each)
        if not (folder := next((each for each in folders if (each / _QUALITY_FILE).is_file()), None)):
            raise Declined(f"There is no SAE on layer {layer}. Train one first.")
        if (key := (folder, file_stamp(folder / _QUALITY_FILE))) not in self._loaded:
            self._loaded[key] = Sae.load(folder)
        if self._loaded[key].width != self.model.width:
            raise Declined(f"The SAE on layer {layer} is of another model. Train it again.")
        return self._loaded[key], _described(layer, read_record(folder / _QUALITY_FILE))

    def last_sae_layer(self, own: Path | None = None) -> int:
        """Returns the last layer that has an SAE, or else the middle one."""
        files = (file for each in (own, self.saes) if each for file in each.glob(f"layer-*/{_QUALITY_FILE}"))
        return max((int(each.parent.name.partition("-")[2]) for each in files), default=self.model.depth // 2)

    def train_sae(self, folder: Path, layer: int, *, features: int | None, k: int, steps: int) -> str:
        require_extra("lab")
        from trimwick.neural.probe import all_states
        from trimwick.neural.sae import train_sae

        features = features or 8 * self.model.width
        chosen = random.Random(0).sample(self.passages, min(len(self.passages), _PASSAGES_FOR_AN_SAE))
        states = all_states(self.model, self.texts(chosen), layer)
        if k > features or len(states) < 20:
            raise Declined("An SAE needs 20 tokens of text or more, and no fewer features than k.")
        sae, quality = train_sae(states, features=features, k=k, steps=steps, seed=layer)
        sae.save(folder / f"layer-{layer}")
        write_record(folder / f"layer-{layer}" / _QUALITY_FILE, quality._asdict())
        return _described(layer, quality._asdict())


def _open(name: str | Path) -> "Probe":
    folder = model_folder(name)
    from trimwick.neural.probe import Probe

    with LOADING:
        return Probe(folder)


def _described(layer: int, quality: dict[str, float]) -> str:
    return (
        f"The SAE on layer {layer} leaves {quality['unexplained']:.1%} of held-out variance unexplained. "
        f"{quality['dead']:,} of its {quality['features']:,} features are dead on {quality['tokens']:,} tokens."
    )
