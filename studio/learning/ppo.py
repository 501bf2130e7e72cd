"""PPO through rsl-rl-lib, with checkpoints, learning curves and an ONNX export."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict

from recordings.run import Array
from studio.contracts.controller import Progress
from studio.contracts.training import POLICY_FILE
from studio.learning.checkpoints import load_checkpoint, save_checkpoint
from studio.learning.curves import Curves
from studio.learning.ppo_export import export_actor
from studio.learning.ppo_task import Mirror, PpoTraining, Task

_UPDATES_PER_CHECKPOINT = 16
_GROUPS = {"actor": ["actor"], "critic": ["critic"]}


def train(
    settings: PpoTraining,
    make_task: Callable[[np.random.Generator], Task],
    metadata: Mapping[str, str],
    folder: Path,
    progress: Progress,
) -> None:
    torch.set_num_threads(settings.threads)
    saved = load_checkpoint(folder)
    samples, curve = (saved["samples"], saved["curve"]) if saved else (0, [])
    random = np.random.default_rng([settings.seed, samples])
    torch.manual_seed(int(random.integers(2**31)))
    task = make_task(random)
    seen = _tensors(task, *task.start(samples))
    ppo = _algorithm(settings, task, seen)
    if saved:
        ppo.load(saved, None, strict=True)

    while samples < settings.budget:
        measures = defaultdict(list)
        for _ in range(_UPDATES_PER_CHECKPOINT):
            progress(samples / settings.budget, f"{samples:,} of {settings.budget:,} samples")
            with torch.inference_mode():
                for _ in range(settings.horizon):
                    outcome = task.step(ppo.act(seen).numpy().astype(float), samples)
                    seen = _tensors(task, outcome.seen, outcome.seen_by_critic)
                    ended = torch.from_numpy(outcome.failed | outcome.timed_out)
                    extras = {"time_outs": torch.from_numpy(outcome.timed_out)}
                    ppo.process_env_step(seen, _tensor(outcome.reward), ended, extras)
                    samples += len(ended)
                    for name, value in {
                        "reward": outcome.reward.mean(),
                        **outcome.measures,
                    }.items():
                        measures[name].append(value)
                ppo.compute_returns(seen)
            share = min(samples / settings.decay, 1)
            ppo.entropy_coef = _between(settings.first_entropy, settings.last_entropy, share)
            ppo.desired_kl = _between(settings.first_kl, settings.last_kl, share**2)
            _, statistics = ppo.update()
            measures["exploration"].append(statistics["Model/mean_policy_std"])
            measures["learning rate"].append(ppo.learning_rate)
            if samples >= settings.budget:
                break
        means = {name: float(np.mean(values)) for name, values in measures.items()}
        curve.append({"samples": samples} | means)
        export_actor(ppo.actor.mlp, task, metadata, folder / POLICY_FILE)
        Curves(list(curve[0]), [list(row.values()) for row in curve]).write(folder)
        save_checkpoint(folder, ppo.save() | {"samples": samples, "curve": curve})


def _algorithm(settings: PpoTraining, task: Task, seen: Any) -> Any:
    actions = len(task.mirrors[2].order)
    shape = [int(width) for width in settings.layers.split("-")], settings.activation
    gaussian = {
        "class_name": "GaussianDistribution",
        "init_std": settings.exploration,
        "std_type": "log",
        "std_range": (0.05, 2.0),
    }
    actor = MLPModel(seen, _GROUPS, "actor", actions, *shape, distribution_cfg=gaussian)
    with torch.no_grad():
        for values in actor.mlp[-1].parameters():
            values *= 0.1  # Begin by standing in the commanded pose.
    symmetry = {
        "env": None,
        "data_augmentation_func": _augmenter(task),
        "use_data_augmentation": True,
    }
    batch = settings.environments * settings.horizon
    ppo = PPO(
        actor,
        MLPModel(seen, _GROUPS, "critic", 1, *shape),
        RolloutStorage("rl", settings.environments, settings.horizon, seen, [actions]),
        num_learning_epochs=settings.epochs,
        num_mini_batches=max(round(batch / settings.minibatch), 1),
        clip_param=settings.clip,
        gamma=settings.discount,
        lam=settings.smoothing,
        learning_rate=settings.rate,
        symmetry_cfg=symmetry if settings.mirror else None,
    )
    if settings.mirror:
        # The library would work this out only to log it, at an eighth of an update's cost.
        ppo.symmetry.compute_loss = lambda *arguments: torch.zeros(())
    return ppo


def _augmenter(task: Task) -> Callable[..., tuple[Any, Any]]:
    actor, critic, action = (_doubler(mirror) for mirror in task.mirrors)

    def augment(env: None, obs: Any, actions: Any) -> tuple[Any, Any]:
        if obs is not None:
            both = {"actor": actor(obs["actor"]), "critic": critic(obs["critic"])}
            obs = TensorDict(both, [2 * len(obs)])
        return obs, None if actions is None else action(actions)

    return augment


def _doubler(mirror: Mirror) -> Callable[[Any], Any]:
    order, signs = torch.tensor(mirror.order), torch.tensor(mirror.signs, dtype=torch.float32)
    return lambda rows: torch.cat([rows, rows[:, order] * signs])


def _tensor(values: Array) -> Any:
    return torch.from_numpy(values.astype(np.float32))


def _tensors(task: Task, seen: Array, seen_by_critic: Array) -> Any:
    scaled = (seen + task.input_offset) * task.input_scale
    return TensorDict({"actor": _tensor(scaled), "critic": _tensor(seen_by_critic)}, [len(seen)])


def _between(first: float, last: float, share: float) -> float:
    return float(first * (last / first) ** share)
