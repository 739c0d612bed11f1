"""Whether this machine can train on a GPU, found out without loading torch into this process."""

import ctypes
import subprocess
import sys
from functools import cache

TRIAL = "import torch; torch.ones(1, device='cuda', dtype=torch.bfloat16).sum().item()"


@cache
def why_no_gpu() -> str:
    """Empty if CUDA works."""
    try:
        ctypes.CDLL("libcuda.so.1")  # spares most machines the seconds that torch takes to load
    except OSError:
        return "this machine has no NVIDIA driver"
    failed = subprocess.run([sys.executable, "-c", TRIAL], capture_output=True).returncode
    return "torch cannot compute on a GPU here" if failed else ""
