import ctypes

import pytest

from optverify.tasks.images.gpu import why_no_gpu

TORCH = """
import types, warnings
__version__, version, bfloat16 = "2.14.1+cu130", types.SimpleNamespace(cuda="13.0"), None
def ones(*_, **__):
    warnings.warn("The card is\\nnot supported.")
    raise RuntimeError("no kernel image\\nFor debugging, consider...")
"""


class Driver:
    def __init__(self, cuda, card):
        self.cuda, self.card = cuda, card

    def cuDriverGetVersion(self, version):
        version._obj.value = self.cuda

    def cuInit(self, flags):
        pass

    def cuDeviceGetAttribute(self, part, number, device):
        part._obj.value = self.card[number - 75]


@pytest.mark.parametrize(
    ("cuda", "card", "advice"),
    [
        (12020, (8, 6), "whl/cu126`"),  # an old driver
        (13000, (7, 0), "whl/cu126`"),  # an old card
        (11040, (8, 0), "needs a newer driver"),
        (12080, (12, 0), "needs a newer driver"),
        (12000, (3, 7), "needs a newer card"),
        (13000, (9, 0), "compute capability 9.0"),  # the build is the right one
    ],
)
def test_torchs_reason_and_the_build_that_would_work(tmp_path, monkeypatch, cuda, card, advice):
    (tmp_path / "torch.py").write_text(TORCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(ctypes, "CDLL", lambda name: Driver(cuda, card))
    reason = why_no_gpu.__wrapped__()
    assert "for CUDA 13.0, says: The card is not supported. no kernel image. The driver" in reason
    assert reason.endswith(advice)
