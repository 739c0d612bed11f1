"""Controllers on disk, as safetensors files: numbers and a label, and no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from qmamba.files import write_atomically
from qmamba.registry import method_of, untrained

if TYPE_CHECKING:
    from qmamba.controller import Controller

FORMAT = 1
LABEL = "qmamba"  # one key, since several are written in no fixed order
LARGEST_FILE = 2**24  # bytes; a controller takes about 2**15
_BLANK_SECTOR = bytes(512)


class Stored(NamedTuple):
    method: str
    algorithm: str
    weights: dict[str, NDArray[Any]]

    def checksum(self) -> str:
        total = hashlib.sha256(f"{self.method} {self.algorithm}".encode())
        for name, array in sorted(self.weights.items()):
            total.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
        return total.hexdigest()


def save(controller: "Controller", path: str | os.PathLike[str]) -> None:
    """An earlier file at `path` is replaced only once the new one is whole."""
    from qmamba.controller import Controller

    if not isinstance(controller, Controller):
        raise TypeError(f"save takes a controller and then a path, not {controller!r:.80}")
    stored = Stored(method_of(controller), controller.algorithm, controller.weights())
    label = {
        "format": FORMAT,
        "method": stored.method,
        "algorithm": stored.algorithm,
        "sha256": stored.checksum(),
    }
    content = safetensors.numpy.save(stored.weights, {LABEL: json.dumps(label)})
    write_atomically(Path(path).expanduser(), content)


def load(path: str | os.PathLike[str]) -> "Controller":
    import torch

    method, algorithm, weights = read(path)
    try:
        controller = untrained(method, algorithm)
        controller.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be read as a controller: {error}") from error
    return controller


def read(path: str | os.PathLike[str]) -> Stored:
    """A file's checked content, without torch."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError(f"{path} is no controller: it is larger than {LARGEST_FILE:,} bytes")
    try:
        with safetensors.safe_open(path, "np") as file:
            label = json.loads(file.metadata()[LABEL])
            if label["format"] != FORMAT:
                raise ValueError(f"it has format {label['format']}; this release reads {FORMAT}")
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        stored = Stored(label["method"], label["algorithm"], weights)
        if "sha256" in label:
            if label["sha256"] != stored.checksum():
                raise ValueError("it is damaged: its checksum does not match")
        # Release 0.1 wrote no checksum, but no controller ends in this many zeros.
        elif path.read_bytes().endswith(_BLANK_SECTOR):
            raise ValueError("it is damaged: it ends in zeros")
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("some of its weights are not finite")
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is no controller: it lacks qmamba.save's label") from error
    except (safetensors.SafetensorError, ValueError) as error:
        raise ValueError(f"{path} cannot be read as a controller: {error}") from error
    return stored
