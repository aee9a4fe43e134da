"""Locates the two public models that the local judge uses, and the small weights that it adds to them."""

from pathlib import Path

from trimwick.neural import weights

SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
INFERENCE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

# training/ makes both, from model-written text alone.
ACT_HEAD = Path(__file__).with_name("acts.safetensors")
ADAPTER = Path(__file__).with_name("adapter.safetensors")


def model_folder(name: str) -> Path:
    return weights.downloaded(name) or weights.download(name)
