"""Limits what one run may spend. Requests in flight count at their likely cost, so the budget is not overrun."""

from typing import NamedTuple

from trimwick.calls.rate_limit import Signal, Stopped
from trimwick.config.settings import Spending
from trimwick.config.version import Price


class Cost(NamedTuple):
    """An amount of tokens, and what they cost in the currency of the version's `price`."""

    tokens: float = 0
    money: float = 0

    @classmethod
    def of(cls, prompt_tokens: float, completion_tokens: float, price: Price | None) -> "Cost":
        money = (prompt_tokens * price.input + completion_tokens * price.output) / 1e6 if price else 0
        return cls(prompt_tokens + completion_tokens, money)

    def plus(self, other: "Cost", sign: int = 1) -> "Cost":
        return Cost(self.tokens + sign * other.tokens, self.money + sign * other.money)

    def __str__(self) -> str:
        amount = f"{self.money:,.2f}" if self.money >= 1 else f"{self.money:.3g}"
        return f"{self.tokens:,.0f} tokens" + (f", which cost {amount}" if self.money else "")


class Budget:
    """One run's spending against its limits. `is_spent` becomes true once a request cannot be afforded."""

    def __init__(self, limits: Spending) -> None:
        self.limits = limits
        self.is_set = limits.tokens is not None or limits.money is not None
        self.is_spent = False
        self.spent = self._held = Cost()
        self._holders = 0
        self._settled = Signal()

    async def hold(self, cost: Cost) -> None:
        """Reserves a request's likely cost, or raises Stopped if it cannot be afforded. `settle` must follow."""
        while not self.is_spent and not self._covers(self.spent.plus(self._held).plus(cost)):
            if self._holders:
                await self._settled.wait()
            else:
                self.is_spent = True
        if self.is_spent:
            raise Stopped
        self._held, self._holders = self._held.plus(cost), self._holders + 1

    def settle(self, held: Cost, spent: Cost) -> None:
        """Releases a reservation, and records what the request really cost."""
        self._held, self._holders = self._held.plus(held, -1), self._holders - 1
        self.spent = self.spent.plus(spent)
        self._settled.fire()

    @property
    def problem(self) -> str:
        return f"the budget stopped the run after {self.spent}. Each run has its own, so run again to go on."

    def _covers(self, cost: Cost) -> bool:
        limits = (self.limits.tokens, self.limits.money)
        return all(
            limit is None or amount <= limit * (1 + 1e-9) for amount, limit in zip(cost, limits, strict=True)
        )
