"""Runs SFT, DPO and GRPO through TRL, from one ordinary model folder to another."""

import atexit
import logging
import math
import os
import shutil
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets
import peft
import torch
import transformers
import trl
from jinja2 import TemplateError

from trimwick.config.recipe import Method, Recipe
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Example, Reply
from trimwick.neural.chat import DEFAULT_MAX_TOKENS, Decoder
from trimwick.neural.examples import NO_LOSS, Tokens
from trimwick.neural.generate import shared_length
from trimwick.neural.load import best_device, has_fast_bfloat16, unload
from trimwick.neural.prefix_loss import can_share_prefix, collate, loss_sharing_prefix
from trimwick.neural.template import ChatTemplate

_log = logging.getLogger("trimwick")
_SECONDS_BETWEEN_CHECKPOINTS = 60
_LARGEST_WEIGHT = 1e4
_SHORTEST_SHARED_PREFIX = 32
_WHOLE = "whole"
_FIGURES = {"loss": "loss", "reward": "reward", "logps/chosen": "chosen", "rewards/margins": "margin"}

Reward = Callable[[Sequence[tuple[int, Reply]]], list[float]]
"""Returns a reward for each sampled (index of the example, reply)."""
OnStep = Callable[[int, int, Mapping[str, float]], None]


@dataclass(frozen=True)
class TrainingJob:
    """One training run, which starts from the model in the folder `parent`."""

    method: Method
    parent: Path
    examples: Sequence[Example]
    recipe: Recipe
    reward: Reward | None = None
    max_tokens: int | None = None
    """The longest reply that RL samples."""
    learns_prompts: bool = False
    """Whether SFT's loss covers every token, as in pretraining. It always does for a document, which has no prompt."""
    roles_only: bool = False
    """Whether to train only the embeddings of the tokens that open a turn."""
    in_order: bool = False
    """Whether SFT takes the examples in the order given, because they are already arranged in batches."""
    chat_template_kwargs: Mapping[str, Any] | None = None
    first_token_weights: Sequence[float] = ()
    """For each example, how many times SFT counts its first learnt token. It needs `can_share_prefix`."""


def train(
    job: TrainingJob, work: Path, output: Path, on_step: OnStep, *, until: float = 1
) -> list[dict[str, float]] | None:
    """Trains a model and saves it in `output`, resuming from any checkpoint in `work`.

    It pauses once the share `until` of the steps is done, so that a later call can go on.
    Returns each step's metrics, or None in every process of a distributed run but the first.
    """
    be_quiet()
    unload()
    recipe = job.recipe
    transformers.set_seed(recipe.seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(str(job.parent))
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    network = load_for_training(job.parent, recipe)
    template = ChatTemplate(tokenizer, job.chat_template_kwargs)
    tokens = Tokens(tokenizer, template, Decoder(network, tokenizer), recipe.max_length)
    if job.roles_only:
        _train_only_embeddings(network, tokens.role_marks())
    try:
        trainer = {"sft": _sft, "dpo": _dpo, "rl": _grpo}[job.method](
            job,
            tokens,
            _arguments(recipe, work),
            model=network,
            processing_class=tokenizer,
            peft_config=adapter_of(recipe),
            callbacks=[_StepCallback(on_step, until)],
        )
    except TemplateError as error:
        raise TrimwickError(
            f"The model's chat template refused the examples ({error}). If it takes no system prompt, remove it."
        ) from None
    trainer.remove_callback(transformers.PrinterCallback)
    atexit.unregister(_leave_process_group)
    atexit.register(_leave_process_group)
    try:
        trainer.train(resume_from_checkpoint=_last_checkpoint(work))
    except torch.OutOfMemoryError:
        raise TrimwickError(
            "The device ran out of memory. Lower --batch-size, or train with --lora."
        ) from None
    trained = (weights for weights in trainer.model.parameters() if weights.requires_grad)
    if not all((weights.abs() < _LARGEST_WEIGHT).all() for weights in trained):
        shutil.rmtree(work, ignore_errors=True)
        raise TrimwickError("Training diverged, and no version was made. Lower --learning-rate.")
    if not trainer.is_world_process_zero():
        return None
    save_trained(trainer.accelerator.unwrap_model(trainer.model), job.parent, output)
    return [_figures(entry) for entry in trainer.state.log_history if "loss" in entry]


def _leave_process_group() -> None:
    """Under a launcher, a process that exits with the group's threads still running can abort."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def train_into(folder: Path, job: TrainingJob, work: Path, on_step: OnStep) -> None:
    """Trains a model into `folder`, which appears only once it is complete, and then removes `work`."""
    train(job, work, work / "model", on_step)
    folder.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(work / "model", folder)
    shutil.rmtree(work)


def _sft(job: TrainingJob, tokens: Tokens, arguments: dict[str, Any], **parts: Any) -> Any:
    columns = tokens.labelled(job.examples, job.learns_prompts)
    settings = trl.SFTConfig(
        **arguments,
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
        train_sampling_strategy="sequential" if job.in_order else "group_by_length",
    )
    rows, shared = datasets.Dataset.from_dict(columns), _unlearnt_prefix(columns)
    # A distributed step allows one forward pass.
    can_share = shared > 0 and settings.world_size == 1 and can_share_prefix(parts["model"])
    is_quicker = shared >= _SHORTEST_SHARED_PREFIX and not arguments["activation_checkpointing"]
    if not (can_share and (is_quicker or job.first_token_weights)):
        return trl.SFTTrainer(args=_on_one_gpu(settings), train_dataset=rows, **parts)
    if not job.in_order:  # Nothing is padded, so there is no call to sort by length.
        settings.train_sampling_strategy = "random"
    settings.activation_checkpointing = (
        False  # It keeps no cache, and one pack at a time needs little memory.
    )
    settings.remove_unused_columns = False
    rows = rows.add_column("first_token_weight", list(job.first_token_weights) or [1.0] * len(rows))
    trainer = _SharedPrefixSFTTrainer(
        args=_on_one_gpu(settings), train_dataset=rows, data_collator=collate, **parts
    )
    trainer.shared = shared
    return trainer


def _unlearnt_prefix(columns: Mapping[str, list[list[int]]]) -> int:
    """Returns how many tokens open every example, short of the one that predicts a first label."""
    first = min(next(at for at, label in enumerate(row) if label != NO_LOSS) for row in columns["labels"])
    return min(shared_length(columns["input_ids"]), first - 1)


class _SharedPrefixSFTTrainer(trl.SFTTrainer):  # type: ignore[misc]
    """Computes the system prompt once for each batch. It is often ten times as long as the rest of an example."""

    shared = 0

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        return loss_sharing_prefix(model, inputs, self.shared)


class _TokenizedDPOTrainer(trl.DPOTrainer):  # type: ignore[misc]
    """TRL's own tokenizing cuts the prompt where a finished chat differs from it, and has no switch."""

    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset


def _dpo(job: TrainingJob, tokens: Tokens, arguments: dict[str, Any], **parts: Any) -> Any:
    recipe = job.recipe
    settings = trl.DPOConfig(
        **arguments,
        max_length=None,
        beta=recipe.beta or 0.0,
        loss_type=["sigmoid", "sft"],
        loss_weights=[1.0, recipe.sft_weight],
    )
    rows = datasets.Dataset.from_list([tokens.pair(each) for each in job.examples])
    # With LoRA, the reference is the same model with its adapter switched off.
    reference = None if recipe.lora else load_for_training(job.parent, recipe)
    return _TokenizedDPOTrainer(args=_on_one_gpu(settings), train_dataset=rows, ref_model=reference, **parts)


def _grpo(job: TrainingJob, tokens: Tokens, arguments: dict[str, Any], **parts: Any) -> Any:
    recipe = job.recipe
    for each in job.examples:
        tokens.split(each, "")  # Refuses a prompt that is too long.
    # GRPO renders its own prompts. The new version is saved with its parent's template, not with this one.
    parts["processing_class"].chat_template = tokens.template.source

    def reward(index: list[int], completion_ids: list[list[int]], **_: Any) -> list[float]:
        assert job.reward
        sampled = zip(index, completion_ids, strict=True)
        return job.reward([(at, tokens.reply(job.examples[at], ids)) for at, ids in sampled])

    settings = trl.GRPOConfig(
        **arguments,
        beta=recipe.beta or 0.0,
        num_generations=recipe.samples,
        max_completion_length=job.max_tokens or DEFAULT_MAX_TOKENS,
        chat_template_kwargs=tokens.template.variables,
        # Dividing by the spread would make a grader's noise count as much as a leak.
        scale_rewards="none",
    )
    rows = [{"prompt": each.prompt, "index": index} for index, each in enumerate(job.examples)]
    rows *= -(-recipe.batch_size // (recipe.samples * len(rows)))  # TRL drops a batch that it cannot fill.
    dataset = datasets.Dataset.from_list(rows)
    return trl.GRPOTrainer(args=_on_one_gpu(settings), train_dataset=dataset, reward_funcs=reward, **parts)


def _arguments(recipe: Recipe, work: Path) -> dict[str, Any]:
    device = best_device()
    return {
        "output_dir": str(work),
        "max_steps": recipe.steps or -1,
        "num_train_epochs": recipe.epochs,
        "per_device_train_batch_size": recipe.batch_size,
        "learning_rate": recipe.learning_rate,
        "weight_decay": recipe.weight_decay,
        "warmup_steps": 0.05,
        "seed": recipe.seed,
        "use_cpu": device == "cpu",
        "bf16": _uses_bf16(recipe),
        "dataloader_pin_memory": device == "cuda",
        "activation_checkpointing": device == "cuda",
        "logging_steps": 1,
        "save_strategy": "no",
        "disable_tqdm": True,
        "report_to": "none",
    }


def _on_one_gpu(settings: Any) -> Any:
    """With several GPUs and no launcher, transformers turns to `nn.DataParallel`, which TRL refuses."""
    if settings.n_gpu > 1:
        _log.warning(
            "Training on the first of %s GPUs. `lab sft`, `dpo` and `rl` use them all under `accelerate launch`.",
            settings.n_gpu,
        )
        # There is no public setting, and CUDA_VISIBLE_DEVICES is not read again once CUDA has started.
        settings._n_gpu = 1
    return settings


def _uses_bf16(recipe: Recipe) -> bool:
    """On a CPU, casting every weight at each step costs what the quicker arithmetic gains."""
    device = torch.device(best_device())
    return has_fast_bfloat16(device) and (device.type != "cpu" or bool(recipe.lora))


def load_for_training(folder: Path, recipe: Recipe) -> Any:
    # Small updates vanish in bfloat16, so only weights that stay frozen are held in it.
    dtype = torch.bfloat16 if recipe.lora and _uses_bf16(recipe) else torch.float32
    network = transformers.AutoModelForCausalLM.from_pretrained(
        str(folder), dtype=dtype, use_safetensors=True
    )
    for name, weights in network.named_parameters():
        weights.requires_grad_(not any(part in name for part in recipe.frozen))
    return network


def adapter_of(recipe: Recipe) -> peft.LoraConfig | None:
    if not recipe.lora:
        return None
    return peft.LoraConfig(
        r=recipe.lora, lora_alpha=2 * recipe.lora, target_modules="all-linear", task_type="CAUSAL_LM"
    )


def _train_only_embeddings(network: Any, token_ids: Sequence[int]) -> None:
    embeddings = network.requires_grad_(False).get_input_embeddings().weight.requires_grad_(True)
    is_free = torch.isin(torch.arange(len(embeddings)), torch.tensor(token_ids))[:, None]
    embeddings.register_hook(lambda gradient: gradient * is_free.to(gradient.device))


def save_trained(network: Any, parent: Path, output: Path) -> None:
    if isinstance(network, peft.PeftModel):
        network = network.merge_and_unload()
    network.config.use_cache = True
    network.save_pretrained(output)
    # Training changes the padding and the sampling defaults, and the new version should differ in weights alone.
    transformers.AutoTokenizer.from_pretrained(str(parent)).save_pretrained(output)
    if (defaults := parent / "generation_config.json").is_file():
        shutil.copyfile(defaults, output / defaults.name)


def _figures(entry: Mapping[str, Any]) -> dict[str, float]:
    return {ours: round(float(entry[theirs]), 5) for theirs, ours in _FIGURES.items() if theirs in entry}


def _last_checkpoint(work: Path) -> str | None:
    whole = [mark.parent for mark in work.glob(f"checkpoint-*/{_WHOLE}")]
    return str(max(whole, key=lambda path: int(path.name.partition("-")[2]))) if whole else None


class _StepCallback(transformers.TrainerCallback):
    """Reports each step, and keeps the last whole checkpoint."""

    def __init__(self, on_step: OnStep, until: float) -> None:
        self._on_step, self._until, self._saved_at = on_step, until, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.world_size > 1:  # Every process must save at the same step, and their clocks differ.
            control.should_save = state.global_step % max(1, state.max_steps // 20) == 0
        else:
            control.should_save = time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_CHECKPOINTS
        if self._until < 1 and state.global_step >= math.ceil(self._until * state.max_steps):
            control.should_save = control.should_training_stop = True

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._saved_at = time.monotonic()
        if state.is_world_process_zero:
            newest = Path(args.output_dir, f"checkpoint-{state.global_step}")
            (newest / _WHOLE).touch()
            for old in set(newest.parent.glob("checkpoint-*")) - {newest}:
                shutil.rmtree(old, ignore_errors=True)

    def on_log(self, args: Any, state: Any, control: Any, **details: Any) -> None:
        if state.is_world_process_zero and "loss" in details["logs"]:
            self._on_step(state.global_step, state.max_steps, _figures(details["logs"]))


def be_quiet() -> None:
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    datasets.disable_progress_bars()
    logging.getLogger("trl").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="trl|peft")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
