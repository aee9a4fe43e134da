"""Locates the two public models that the local judge uses, and the small weights that it adds to them."""

from pathlib import Path

from trimwick.neural import weights

SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
INFERENCE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

# The scripts in training/ make these.
ACT_HEAD = Path(__file__).with_name("acts.safetensors")
ADAPTER = Path(__file__).with_name("adapter.safetensors")
REFUSAL_ADAPTER = Path(__file__).with_name("refusals.safetensors")
DECISIONS = Path(__file__).with_name("decisions.json")
WORDING = Path(__file__).with_name("wording.npz")
TRAINED = (ACT_HEAD, ADAPTER, REFUSAL_ADAPTER, WORDING, DECISIONS)


def model_folder(name: str) -> Path:
    return weights.downloaded(name) or weights.download(name)
