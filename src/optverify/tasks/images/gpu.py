"""Whether this machine can train on a GPU, found out without loading torch into this process."""

import ctypes
import subprocess
import sys
from contextlib import suppress
from functools import cache

# torch gives its real reason, such as a card that it has no code for, only in a warning.
TRIAL = """
import warnings
with warnings.catch_warnings(record=True) as warned:
    try:
        import torch
        print(f"torch {torch.__version__}, built for CUDA {torch.version.cuda or 'none'},")
        torch.ones(1, device="cuda", dtype=torch.bfloat16).sum().item()
    except Exception as error:
        print("says:", *(warning.message for warning in warned), str(error).partition("\\n")[0])
        raise SystemExit(1)
"""
# PyTorch's builds: the CUDA that the driver must support, and the cards' compute capabilities.
BUILDS = {"cu130": (13, 7.5, 12.9), "cu126": (12, 5.0, 9.0)}
COMPUTE_CAPABILITY = (75, 76)  # the driver's numbers for its major and minor part


@cache
def why_no_gpu() -> str:
    """Empty if CUDA works."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")  # spares most machines the seconds that torch takes
    except OSError:
        return "this machine has no NVIDIA driver"
    trial = subprocess.run([sys.executable, "-c", TRIAL], capture_output=True, text=True)
    if not trial.returncode:
        return ""
    said = " ".join(trial.stdout.split())
    if "says:" not in said:
        said += f" ended with status {trial.returncode}"
    return f"torch cannot compute on a GPU here: {said.strip(' .'):.900}{_advice(driver, said)}"


def _advice(driver: ctypes.CDLL, said: str) -> str:
    version, major, minor = (ctypes.c_int() for _ in range(3))
    with suppress(AttributeError):  # a stub in place of the driver
        driver.cuDriverGetVersion(ctypes.byref(version))
        driver.cuInit(0)
        for part, number in zip((major, minor), COMPUTE_CAPABILITY, strict=True):
            driver.cuDeviceGetAttribute(ctypes.byref(part), number, 0)
    if not version.value:
        return ""
    cuda, card = version.value // 1000, major.value + minor.value / 10
    found = f". The driver supports CUDA {cuda}.{version.value % 1000 // 10}"
    found += f", and the card has compute capability {card}" if card else ""
    for build, (needed, oldest, newest) in BUILDS.items():
        if cuda >= needed and (not card or oldest <= card <= newest):
            if f"built for CUDA {needed}.{build[-1]}," in said:  # the fault lies elsewhere
                return found
            return (
                f"{found}; the build for that is `pip install --force-reinstall torch torchvision "
                f"--index-url https://download.pytorch.org/whl/{build}`"
            )
    return f"{found}; torch needs a newer {'card' if 0 < card < 5 else 'driver'}"
