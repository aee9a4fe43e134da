"""Runs, trains and inspects neural networks. This is the only package that imports torch."""

import os

# Read when the hub client is first imported, which is always after this.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# On a GPU, transformers would fetch compiled kernels from the hub and run them, and fail to train when offline.
os.environ.setdefault("USE_HUB_KERNELS", "NO")
