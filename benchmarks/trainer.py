"""Trainings per second of our trainer, beside two ordinary PyTorch loops.

    snakemake --cores all data --config preset=gpu
    python benchmarks/trainer.py gpu      # or cifar-cpu, or cpu; --data as the config's `data`

All train the same network for the same steps, with the same optimizer and augmentation, and then
score it. They take turns, so that a busy machine slows them alike. The CPU is timed by process
time on one thread, and a GPU by the wall clock.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import call
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, RandomSampler

from optverify.config.resolve import Config, resolve
from optverify.studies.stage2.study import Stage2
from optverify.tasks.images.data.dataset import load_dataset
from optverify.tasks.images.settings import PRIMARY
from optverify.tasks.images.task import ImageTask
from optverify.tasks.images.training.compiled_trainer import CompiledTrainer
from optverify.tasks.images.training.flat_sgd import NORM_GAIN
from optverify.tasks.images.training.images import DeviceImages
from optverify.tasks.images.training.loop import learning_rate_shape
from optverify.tasks.images.training.network import ResNet
from optverify.tasks.images.training.settings import Hyperparameters
from optverify.tasks.images.training.trainer import Trainer
from optverify.tasks.images.trainings import LANES

VALUES = Hyperparameters(0.3, 0.2, 2e-3, 0.01, 0.02, 0.1)
GPU_LOADER_WORKERS = 8


class OneByOne(torch.utils.data.Dataset[tuple[Tensor, Tensor]]):
    """Per-image transforms on the CPU, as torchvision applies them."""

    def __init__(self, images: DeviceImages, rows: np.ndarray, flip: bool) -> None:
        self.pixels, self.labels = images.pixels[rows].cpu(), images.labels[rows].cpu()
        self.mean, self.deviation, self.flip = images.mean, images.deviation, flip

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        image = self.pixels[index].movedim(2, 0).contiguous().float()
        image = (image - self.mean) / self.deviation
        if self.flip and torch.rand(1) < 0.5:
            image = image.flip(2)
        noise = VALUES.augmentation * torch.rand(1) * torch.randn_like(image)
        return image + noise, self.labels[index]


class OrdinaryLoop:
    """`tuned` keeps the data on the device and uses bf16, channels-last and fused SGD."""

    def __init__(
        self,
        images: DeviceImages,
        config: Config,
        task: ImageTask,
        tuned: bool = False,
        workers: int = 0,
    ) -> None:
        self.images, self.settings, self.task, self.tuned = images, config.training, task, tuned
        self.network = ResNet(self.settings, images).to(images.device)
        layout = torch.channels_last if tuned else torch.contiguous_format
        self.network.to(memory_format=layout)
        data = OneByOne(images, task.train_rows, self.settings.flip)
        self.loader = DataLoader(
            data,
            self.settings.batch_size,
            sampler=RandomSampler(data, num_samples=self.settings.steps * self.settings.batch_size),
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=workers > 0,
        )

    def __call__(self, seed: int) -> float:
        torch.manual_seed(seed)
        network, device = self.network.train(), self.images.device
        for parameter, (mean, deviation) in network.initial_distribution().items():
            parameter.data.normal_().mul_(deviation).add_(mean)
        norms = [p for layer in network.norms() for p in (layer.scale, layer.bias)]
        rest = [layer.kernel for layer in network.norms()] + list(network.head.parameters())
        optimizer = torch.optim.SGD(
            [
                {"params": group, "gain": gain, "weight_decay": VALUES.weight_decay / gain}
                for group, gain in ((rest, 1.0), (norms, NORM_GAIN))
            ],
            momentum=1 - VALUES.one_minus_momentum,
            nesterov=True,
            fused=self.tuned or None,
        )
        batches = self._on_device(seed) if self.tuned else self.loader
        rates = VALUES.learning_rate * learning_rate_shape(self.settings.steps)
        for rate, (inputs, labels) in zip(rates.tolist(), batches, strict=True):
            for group in optimizer.param_groups:
                group["lr"] = rate * group["gain"]
            ones = torch.ones(len(labels), network.features, device=device)
            with torch.autocast(device.type, torch.bfloat16, enabled=self.tuned):
                logits = network(inputs.to(device), functional.dropout(ones, VALUES.dropout))
                loss = functional.cross_entropy(
                    logits, labels.to(device), label_smoothing=VALUES.label_smoothing
                )
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        rows = self.task.reference().rows
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=self.tuned):
            inputs = self.images.standardised(self.images.pixels[rows]).movedim(3, 1)
            guesses = network.eval()(inputs).argmax(1)
        return float((guesses == self.images.labels[rows]).float().mean())

    def _on_device(self, seed: int) -> Iterator[tuple[Tensor, Tensor]]:
        generator = torch.Generator(self.images.device).manual_seed(seed)
        order = torch.from_numpy(self.task.train_rows[list(self.loader.sampler)])
        for rows in order.to(self.images.device).split(self.settings.batch_size):
            batch = self.images.augmented(
                rows, VALUES.augmentation, self.settings.flip, 0, generator
            )
            yield batch.movedim(3, 1), self.images.labels[rows]


def ours(images: DeviceImages, config: Config, task: ImageTask) -> Callable[[int], float]:
    kind = CompiledTrainer if CompiledTrainer.suits(images, config.training) else Trainer
    trainer, rows = kind(images, config.training), task.reference().rows
    grain = torch.zeros(images.pixels[rows].shape, device=images.device)

    def train(seed: int) -> float:
        trainer.train(task.train_rows, VALUES, seed)
        return float(trainer.score(rows, grain, 0.0)[1].mean())

    return train


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("--data")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    chosen = {"preset": arguments.preset} | ({"data": arguments.data} if arguments.data else {})
    config, _ = resolve(chosen, Path(__file__).parent.parent / "config" / "presets")
    torch.set_num_threads(1)
    task = (
        Stage2.configured(config)
        .task_plan()
        .new_task(config.tuning.seeds[0], PRIMARY, config.cache)
    )
    dataset = load_dataset(task.folder)
    images = DeviceImages(dataset, torch.device(config.device))
    cuda = config.device == "cuda"

    torch.backends.cudnn.deterministic = True  # as in the pipeline
    lanes = [ours(images, config, task) for _ in range(LANES[config.device])]
    loops: dict[str, Sequence[Callable[[int], float]]] = {
        "ours, one at a time": lanes[:1],
        "plain DataLoader loop": [OrdinaryLoop(images, config, task)],
    }
    if cuda:
        helped = OrdinaryLoop(images, config, task, workers=GPU_LOADER_WORKERS)
        loops[f"the same, {GPU_LOADER_WORKERS} workers"] = [helped]
        loops["eager bf16 loop"] = [OrdinaryLoop(images, config, task, tuned=True)]
        loops[f"ours, {len(lanes)} at a time"] = lanes

    clock = time.perf_counter if cuda else time.process_time
    rows = []
    with ThreadPoolExecutor(len(lanes)) as pool:
        for turn in range(arguments.rounds + 1):  # the first turn only warms up
            for name, trainers in loops.items():
                rival = isinstance(trainers[0], OrdinaryLoop)  # may pick its fastest kernels
                torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic = (
                    rival,
                    not rival,
                )
                seeds = range(10 * turn, 10 * turn + len(trainers))
                began = clock()
                accuracies = list((pool.map if len(seeds) > 1 else map)(call, trainers, seeds))
                speed = len(trainers) / (clock() - began)
                print(f"turn {turn}, {name}: {speed:.3f} a second, {accuracies}", file=sys.stderr)
                rows += [(name, speed, accuracy) for accuracy in accuracies if turn]
    table = pd.DataFrame(rows, columns=["loop", "speed", "accuracy"]).groupby("loop", sort=False)
    summary = table.agg(
        trainings_per_second=("speed", "median"),
        accuracy=("accuracy", "mean"),
        accuracy_sd=("accuracy", "std"),
    )
    print(torch.cuda.get_device_name() if cuda else "CPU", "|", dataset.description)
    print(summary.round(4).to_string())


if __name__ == "__main__":
    main()
