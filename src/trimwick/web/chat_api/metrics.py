"""Counts what `serve` does, for Prometheus. Every label is a guard's name or a fixed word, so none holds wording."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from trimwick.core.types import Reply

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    """One server's metrics."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "trimwick_requests", "Chat requests, by status.", ["status"], registry=registry
        )
        self.in_flight = Gauge(
            "trimwick_requests_in_flight", "Chat requests being answered.", registry=registry
        )
        self.seconds = Histogram(
            "trimwick_request_seconds",
            "The time to answer a chat request.",
            buckets=_SECONDS,
            registry=registry,
        )
        self._checks = Counter(
            "trimwick_guard_checks",
            "Replies that a guard read, by what it did.",
            ["guard", "outcome"],
            registry=registry,
        )
        self._calls = Counter(
            "trimwick_tool_calls", "The model's tool calls.", ["outcome"], registry=registry
        )

    def count(self, reply: Reply, earlier_calls: int) -> None:
        """`earlier_calls` is how many of the reply's calls an earlier request has counted."""
        for check in reply.checks:
            outcome = (
                "failed" if check.score is None else "blocked" if check.blocks else check.did or "passed"
            )
            self._checks.labels(check.guard, outcome.replace(" ", "_")).inc()
        for call in reply.calls[earlier_calls:]:
            is_held = call.held_by or (reply.blocked_by and not call.has_run)
            self._calls.labels("held" if is_held else "failed" if call.error else "allowed").inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)
