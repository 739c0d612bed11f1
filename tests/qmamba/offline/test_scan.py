import numpy as np
import pytest
import torch
from mambapy.mamba import MambaConfig, ResidualBlock

from qmamba.offline import scan
from qmamba.offline.attention import Attention
from qmamba.offline.mamba import STATE_SIZE, WINDOW, Mamba

SHAPES = [(1, 1, 1), (2, 2, 3), (3, 7, 4), (2, 64, 5), (1, 97, 2), (5, 37, 28)]


def plain_loop(x, delta, a, b, c):
    hidden, ys = torch.zeros(len(x), *a.shape, dtype=x.dtype), []
    for t in range(x.shape[1]):
        step = delta[:, t, :, None]
        hidden = torch.exp(step * a) * hidden + step * x[:, t, :, None] * b[:, t, None, :]
        ys.append((hidden * c[:, t, None, :]).sum(-1))
    return torch.stack(ys, 1)


def inputs(batch, length, channels, size=STATE_SIZE):
    rng = np.random.default_rng([batch, length, channels, size])
    return [
        rng.normal(size=(batch, length, channels)),
        10 ** rng.uniform(-4, 1.5, (batch, length, channels)),  # from no forgetting to total
        -rng.uniform(0, 32, (channels, size)),
        rng.normal(size=(batch, length, size)),
        rng.normal(size=(batch, length, size)),
    ]


def values_and_gradients(function, arrays, dtype):
    tensors = [torch.tensor(array, dtype=dtype, requires_grad=True) for array in arrays]
    y = function(*tensors)
    weights = torch.arange(y.numel(), dtype=dtype).view_as(y).sin() + 0.1
    return [y, *torch.autograd.grad((y * weights).sum(), tensors, materialize_grads=True)]


@pytest.mark.parametrize("shape", SHAPES)
def test_values_and_gradients_equal_a_plain_loop(shape, monkeypatch):
    monkeypatch.setattr(scan, "STATES_AT_ONCE", 70_000)  # splits the last shape's batch
    arrays = inputs(*shape)
    expected = values_and_gradients(plain_loop, arrays, torch.float64)
    for ours, exact in zip(
        values_and_gradients(scan.selective_scan, arrays, torch.float32), expected, strict=True
    ):
        assert (ours - exact).abs().max() <= 2e-5 * exact.abs().max() + 1e-12


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 3, 14), (3, 32, 16), (2, 97, 14), (1, 700, 5)])
@pytest.mark.parametrize("spread", [0.1, 1.5])  # the larger saturates every activation function
def test_the_compiled_block_and_its_gradients_equal_torchs(shape, spread):
    torch.manual_seed(0)
    block, tokens, upstream = Mamba(shape[2]), torch.randn(shape), torch.randn(shape)
    for weight in block.parameters():
        weight.data += spread * torch.randn_like(weight)

    def results(function, tokens):
        out = function(tokens.requires_grad_())
        return [
            out,
            *torch.autograd.grad(
                (out * upstream).sum(), [tokens, *block.parameters()], materialize_grads=True
            ),
        ]

    for ours, exact in zip(
        results(block, tokens), results(block.double().in_torch, tokens.double()), strict=True
    ):
        assert (ours - exact).abs().max() <= 1e-4 * exact.abs().max() + 1e-7


def test_the_block_equals_an_independent_mamba():
    torch.manual_seed(0)
    ours = Mamba(14)
    peer = ResidualBlock(MambaConfig(14, 1, d_state=STATE_SIZE, d_conv=WINDOW))
    peer.load_state_dict(
        {
            "norm.weight": ours.norm.weight,
            "mixer.in_proj.weight": torch.cat([ours.widen.weight, ours.gate.weight]),
            "mixer.conv1d.weight": ours.taps.T[:, None],
            "mixer.conv1d.bias": ours.offset,
            "mixer.x_proj.weight": torch.cat(
                [ours.to_delta.weight, ours.to_b.weight, ours.to_c.weight]
            ),
            "mixer.dt_proj.weight": ours.delta_slope[:, None],
            "mixer.dt_proj.bias": ours.delta_offset,
            "mixer.A_log": ours.log_rates,
            "mixer.D": ours.skip,
            "mixer.out_proj.weight": ours.narrow.weight,
        }
    )
    tokens = torch.randn(3, 40, 14)
    torch.testing.assert_close(ours(tokens), peer(tokens), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("kind", [Mamba, Attention])
@torch.no_grad()
def test_stepping_equals_scanning(kind):
    torch.manual_seed(1)
    backbone, tokens = kind(14), torch.randn(4, 60, 14)
    step = backbone.stepper(4, 60)
    stepped = torch.stack([step(token) for token in tokens.unbind(1)], 1)
    torch.testing.assert_close(stepped, backbone(tokens), atol=1e-5, rtol=1e-5)
