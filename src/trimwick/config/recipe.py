"""Defines the hyperparameters of one fine-tuning run."""

from typing import Literal

from pydantic import Field

from trimwick.config.section import Section
from trimwick.config.settings import DEFAULT_SEED

Method = Literal["sft", "dpo", "rl"]


class Recipe(Section):
    """The hyperparameters of one fine-tuning run, by SFT, DPO or RL."""

    steps: int | None = Field(default=None, gt=0)
    """The number of optimiser steps, in place of `epochs`."""
    epochs: float = Field(default=1, gt=0)
    batch_size: int = Field(default=16, gt=0)
    """The batch size for each device. In RL it counts replies."""
    learning_rate: float | None = Field(default=None, gt=0)
    lora: int = Field(default=16, ge=0)
    """The adapter's rank, or 0 to train every weight."""
    seed: int = Field(default=DEFAULT_SEED, ge=0, lt=2**32)
    max_length: int = Field(default=2048, gt=0)
    """The most tokens in an example. A longer one is refused, since cutting it would teach a reply that never ends."""
    beta: float | None = Field(default=None, ge=0)
    """How tightly DPO and RL hold the model to its parent."""
    sft_weight: float = Field(default=1, ge=0)
    """DPO adds this much of the SFT loss on the chosen reply. Without it, garbled replies can score well."""
    weight_decay: float = Field(default=0, ge=0)
    frozen: tuple[str, ...] = ()
    """Without an adapter: weights with any of these in their names, such as `embed`, are left as they are."""
    samples: int = Field(default=8, ge=2)
    """RL compares this many replies to each question."""
    as_given: bool = False
    """Whether to train on exactly the data given and keep the last step, even if that teaches only refusal."""

    def for_method(self, method: Method) -> "Recipe":
        """Return a copy with this method's default learning rate and beta filled in."""
        rate = (2e-4 if method == "sft" else 5e-5) / (1 if self.lora else 10)
        beta = {"sft": None, "dpo": 0.3, "rl": 0.04}[method]
        return self.model_copy(
            update={
                "learning_rate": self.learning_rate or rate,
                "beta": beta if self.beta is None else self.beta,
            }
        )
