"""Streams of seeds: one for each training seed and purpose, the same for every method."""

import zlib

import numpy as np


def run_seeds(seed: int, purpose: str, count: int) -> list[int]:
    stream = np.random.SeedSequence([seed, zlib.crc32(purpose.encode())])
    return [int(word) >> 1 for word in stream.generate_state(count)]


def one_seed(seed: int, purpose: str) -> int:
    return run_seeds(seed, purpose, 1)[0]
