"""The OpenAI-compatible route that `serve` opens."""
