import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import qmamba
from qmamba.problems import bbob
from qmamba.registry import CONTROLS, OFFLINE, ONLINE, untrained
from qmamba.selection import evaluate

# Written by release 0.1.0, with what its `minimize` gave. Never write these again.
RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("algorithm", ["alg0", "alg2"])
def test_a_released_file_opens_whole_and_acts_the_same(algorithm):
    path = RELEASED / f"{algorithm}.safetensors"
    controller, then = (
        qmamba.load(path),
        json.loads((RELEASED / "runs.json").read_text())[algorithm],
    )
    torch.testing.assert_close(
        dict(controller.state_dict()), safetensors.torch.load_file(path), rtol=0, atol=0
    )
    now = qmamba.minimize(
        lambda x: np.sum((x - 1) ** 2), [(-3, 4)] * 10, controller, generations=20
    )
    assert ["".join(f"{b:x}" for b in row) for row in now.actions] == then["actions"]
    assert (now.fun, now.nfev) == (pytest.approx(then["fun"], rel=1e-9), then["nfev"])


def test_damage_anywhere_is_refused(tmp_path):
    path, released = tmp_path / "controller", RELEASED / "alg0.safetensors"
    qmamba.save(qmamba.load(released), path)
    whole = path.read_bytes()
    damaged = [content[:-4096] + bytes(4096) for content in (whole, released.read_bytes())]
    damaged.append(whole.replace(b"alg0", b"alg1"))
    for place in np.random.default_rng(0).integers(len(whole) // 4, len(whole), 20):
        damaged.append(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            qmamba.load(path)


@pytest.mark.parametrize("method", [*OFFLINE, *ONLINE, *CONTROLS, "schedule", "feedback"])
def test_a_saved_controller_acts_as_before(method, tmp_path):
    controller, path = untrained(method, "alg1"), tmp_path / "new folder" / "é.safetensors"
    generator = torch.Generator().manual_seed(0)
    for weight in controller.parameters():
        weight.data += 0.3 * torch.randn(weight.shape, generator=generator)
    qmamba.save(controller, path)
    before, after = (evaluate(c, [bbob(15)], [0], 3) for c in (controller, qmamba.load(path)))
    assert np.array_equal(before.actions, after.actions)


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code_and_refuses_what_is_no_controller(tmp_path):
    path, witness = tmp_path / "controller", tmp_path / "ran"
    qmamba.save(constant := untrained("constant", "alg0"), path)
    whole, weights = path.read_bytes(), constant.state_dict()

    def labelled(**changes):
        label = {"format": 1, "method": "constant", "algorithm": "alg0"} | changes
        return safetensors.torch.save(weights, {"qmamba": json.dumps(label)})

    for content, message in [
        (pickle.dumps(Payload(witness)), "cannot be read"),
        (whole[:-3], "cannot be read"),
        (safetensors.torch.save(weights), "lacks"),
        (labelled(format=2), "format 2"),
        (labelled(method="os.system"), "is none of"),
        (labelled(algorithm="alg2"), "size mismatch"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            qmamba.load(path)
    assert not witness.exists()
