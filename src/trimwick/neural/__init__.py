"""The only code that imports torch."""

import os

# Read when the hub client is first imported, which is always after this.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
