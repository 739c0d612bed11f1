"""A data set held on the device, with whole batches drawn and augmented there."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from optverify.tasks.images.data.dataset import Dataset

STATISTICS_VALUES = 2**20  # pixel values behind the mean, the deviation and the whitening
WHITENING_FLOOR = 0.01  # added to each variance, so that faint directions are not blown up


class DeviceImages:
    """Pixels stay bytes until they are used. Batches are (image, row, column, channel)."""

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self.device = device
        self.classes = len(dataset.classes)
        self.pixels = torch.from_numpy(dataset.images).to(device)
        self.labels = torch.from_numpy(dataset.labels).to(device)
        pool = dataset.images[: dataset.train_count]
        self.sample = pool[:: 1 + pool.size // STATISTICS_VALUES]
        self.mean, self.deviation = float(self.sample.mean()), float(self.sample.std()) or 1.0

    def whitening(self, count: int, size: int) -> Tensor:
        """Filters for the leading principal components of patches, each of unit variance."""
        patches = sliding_window_view(self.sample, (size, size), axis=(1, 2))[:, ::2, ::2]
        rows = (patches.reshape(-1, patches[0, 0, 0].size) - self.mean) / self.deviation
        variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
        leading = (directions / np.sqrt(variances + WHITENING_FLOOR)).T[::-1][:count]
        filters = np.pad(leading, [(0, count - len(leading)), (0, 0)])
        shaped = torch.from_numpy(filters).float().view(count, -1, size, size)
        return shaped.clone(memory_format=torch.channels_last)

    def standardised(self, pixels: Tensor) -> Tensor:
        return pixels.float().sub_(self.mean).div_(self.deviation)

    def augmented(
        self, rows: Tensor, noise: float, flip: bool, shift: int, generator: torch.Generator
    ) -> Tensor:
        """Each image gets its own shift, flip and level of noise between 0 and `noise`."""
        count, size = len(rows), self.pixels.shape[1]
        draws = torch.rand(4, count, 1, device=self.device, generator=generator)
        offsets = (draws[:2] * (2 * shift + 1)).long() - shift
        ys, xs = (torch.arange(size, device=self.device) + offsets).clamp_(0, size - 1)
        if flip:
            xs = torch.where(draws[2] < 0.5, xs, xs.flip(1))
        batch = self.standardised(self.pixels[rows[:, None, None], ys[:, :, None], xs[:, None, :]])
        grain = torch.randn(batch.shape, device=self.device, generator=generator)
        return batch.addcmul_(grain, draws[3, :, :, None, None], value=noise)
