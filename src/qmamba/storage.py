"""Controllers on disk, as safetensors files: numbers and a label, and no code."""

import json
import os
import uuid
from pathlib import Path

import safetensors
import safetensors.torch

from qmamba.controller import Controller
from qmamba.registry import blank, method_of

FORMAT = 1
LABEL = "qmamba"  # one key, since several are written in no fixed order
LARGEST_FILE = 2**24  # bytes; a controller takes about 2**15


def save(controller: Controller, path: str | os.PathLike[str]) -> None:
    """An earlier file at `path` is replaced only once the new one is whole."""
    if not isinstance(controller, Controller):
        raise TypeError(f"save takes a controller and then a path, not {controller!r:.80}")
    label = {"format": FORMAT, "method": method_of(controller), "algorithm": controller.algorithm}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in controller.state_dict().items()}
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        scratch.write_bytes(safetensors.torch.save(tensors, {LABEL: json.dumps(label)}))
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Controller:
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if path.stat().st_size > LARGEST_FILE:
        raise ValueError(f"{path} is no controller: it is larger than {LARGEST_FILE:,} bytes")
    try:
        with safetensors.safe_open(path, "pt") as stored:
            label = json.loads(stored.metadata()[LABEL])
            if label["format"] != FORMAT:
                raise ValueError(f"it has format {label['format']}; this release reads {FORMAT}")
            controller = blank(label["method"], label["algorithm"])
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some of its weights are not finite")
        controller.load_state_dict(tensors)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is no controller: it lacks qmamba.save's label") from error
    except (safetensors.SafetensorError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be read as a controller: {error}") from error
    return controller
