"""The Mamba block, with its selective scan, beside mambapy's on one CPU core.

python benchmarks/qmamba_scan.py [--batch 64] [--length 1500]
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import torch
from mambapy.mamba import MambaConfig, ResidualBlock

from qmamba.actions import TOKEN_WIDTH
from qmamba.offline.mamba import STATE_SIZE, Mamba


def measure(whose: str, batch: int, length: int) -> tuple[float, float]:
    """The least CPU seconds of a forward and backward pass, and the process's peak GB."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    peer = ResidualBlock(MambaConfig(TOKEN_WIDTH, 1, d_state=STATE_SIZE))
    function = Mamba(TOKEN_WIDTH) if whose == "ours" else peer
    tokens = torch.randn(batch, length, TOKEN_WIDTH, requires_grad=True)
    seconds = []
    for _ in range(3):
        began = time.process_time()
        function(tokens).square().sum().backward()
        seconds.append(time.process_time() - began)
    return min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--length", type=int, default=1500)
    size = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        (ours, our_peak), (theirs, their_peak) = (
            fresh.submit(measure, whose, size.batch, size.length).result()
            for whose in ("ours", "mambapy")
        )
    print(
        f"{ours:.3f} s in {our_peak:.2f} GB; "
        f"mambapy {theirs:.3f} s in {their_peak:.2f} GB; {theirs / ours:.1f}× faster"
    )
