"""The ResNet's layers and their gradients for the CPU, with one image in each SIMD lane.

A map is a C-contiguous float32 array of (group, row, column, channel, lane). Channels come in
eights. Nothing here checks an index.
"""

import numpy as np

from qmamba.compiled.vectors import (
    LANES,
    Floats,
    accumulate,
    full,
    if_above,
    kernel,
    load,
    load_lane,
    maximum,
    store,
    total,
)

CHANNEL_BLOCK = 8  # so many sums stay in registers
EPSILON, MOMENTUM = 1e-5, 0.1  # torch's, for batch norm


@kernel
def convolve(source: Floats, weights: Floats, target: Floats, transposed: bool) -> None:
    """`weights` are (output, row, column, input). Transposed, this takes a gradient back."""
    groups, height, width, inputs, _ = source.shape
    outputs, size = target.shape[3], weights.shape[1]
    taps, reach = size * size, size // 2
    by_output, by_input = (1, taps * outputs) if transposed else (taps * inputs, 1)
    for group, y, x in np.ndindex(groups, height, width):
        for first in range(0, outputs, CHANNEL_BLOCK):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = full(0.0)
            for v in range(max(y - reach, 0), min(y + reach + 1, height)):
                for u in range(max(x - reach, 0), min(x + reach + 1, width)):
                    tap = (v - y + reach) * size + u - x + reach
                    at = (taps - 1 - tap) * outputs if transposed else tap * inputs
                    at += first * by_output
                    row = ((group * height + v) * width + u) * inputs
                    for channel in range(inputs):
                        value = load(source, row + channel)
                        s0 = s0 + value * load_lane(weights, 0, at)
                        s1 = s1 + value * load_lane(weights, 0, at + by_output)
                        s2 = s2 + value * load_lane(weights, 0, at + 2 * by_output)
                        s3 = s3 + value * load_lane(weights, 0, at + 3 * by_output)
                        s4 = s4 + value * load_lane(weights, 0, at + 4 * by_output)
                        s5 = s5 + value * load_lane(weights, 0, at + 5 * by_output)
                        s6 = s6 + value * load_lane(weights, 0, at + 6 * by_output)
                        s7 = s7 + value * load_lane(weights, 0, at + 7 * by_output)
                        at += by_input
            row = ((group * height + y) * width + x) * outputs + first
            for offset, result in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
                store(target, row + offset, result)


@kernel
def weight_gradient(source: Floats, gradient: Floats, found: Floats) -> None:
    """Four outputs by two inputs at a time."""
    groups, height, width, inputs, _ = source.shape
    outputs, size = found.shape[:2]
    for block, pair, v, u in np.ndindex(outputs // 4, inputs // 2, size, size):
        down, right = v - size // 2, u - size // 2
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = full(0.0)
        for group in range(groups):
            for y in range(max(-down, 0), min(height - down, height)):
                for x in range(max(-right, 0), min(width - right, width)):
                    pixel = (group * height + y) * width + x
                    row = (pixel + down * width + right) * inputs + 2 * pair
                    a, b = load(source, row), load(source, row + 1)
                    row = pixel * outputs + 4 * block
                    g0, g1 = load(gradient, row), load(gradient, row + 1)
                    g2, g3 = load(gradient, row + 2), load(gradient, row + 3)
                    a0, a1, a2, a3 = a0 + a * g0, a1 + a * g1, a2 + a * g2, a3 + a * g3
                    b0, b1, b2, b3 = b0 + b * g0, b1 + b * g1, b2 + b * g2, b3 + b * g3
        for place, result in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
            found[4 * block + place % 4, v, u, 2 * pair + place // 4] = total(result)


@kernel
def measure(raw: Floats, moments: Floats, mean: Floats, variance: Floats) -> None:
    """Each channel's mean and variance go to the rows of `moments`, and into the running ones."""
    channels, rows = raw.shape[3], raw.size // LANES
    count = raw.size // channels
    for channel in range(channels):
        origin = full(raw[0, 0, 0, channel, 0])  # or a large mean would swamp the variance
        sums = squares = full(0.0)
        for row in range(channel, rows, channels):
            value = load(raw, row) - origin
            sums, squares = sums + value, squares + value * value
        shift = total(sums) / count
        moments[0, channel] = raw[0, 0, 0, channel, 0] + shift
        moments[1, channel] = max(total(squares) / count - shift * shift, 0.0)
    for channel in range(channels):
        mean[channel] += MOMENTUM * (moments[0, channel] - mean[channel])
        unbiased = moments[1, channel] * count / (count - 1)
        variance[channel] += MOMENTUM * (unbiased - variance[channel])


@kernel
def normalise(
    raw: Floats,
    moments: Floats,
    scale: Floats,
    bias: Floats,
    added: Floats,
    floor: float,
    target: Floats,
) -> None:
    """Batch norm, plus `added` unless that is empty, and then no lower than `floor`."""
    channels = raw.shape[3]
    gains = np.empty(channels, np.float32)
    for channel in range(channels):
        gains[channel] = scale[channel] / np.sqrt(moments[1, channel] + EPSILON)
    for first in range(0, raw.size // LANES, channels):
        for channel in range(channels):
            row = first + channel
            value = (load(raw, row) - moments[0, channel]) * gains[channel] + bias[channel]
            store(target, row, maximum(value + load(added, row) if added.size else value, floor))


@kernel
def normalise_back(
    raw: Floats,
    moments: Floats,
    scale: Floats,
    output: Floats,
    floor: float,
    gradient: Floats,
    of_scale: Floats,
    of_bias: Floats,
) -> None:
    """`gradient` becomes that before the floor, and `raw` is replaced by its own gradient."""
    channels, rows = raw.shape[3], raw.size // LANES
    count = raw.size // channels
    for channel in range(channels):
        mean, inverse = moments[0, channel], 1 / np.sqrt(moments[1, channel] + EPSILON)
        sums = products = full(0.0)
        for row in range(channel, rows, channels):
            passed = if_above(load(output, row), floor, load(gradient, row), 0.0)
            sums = sums + store(gradient, row, passed)
            products = products + passed * (load(raw, row) - mean)
        of_bias[channel], of_scale[channel] = total(sums), total(products) * inverse
        level, tilt = of_bias[channel] / count, of_scale[channel] * inverse / count
        gain = scale[channel] * inverse
        for row in range(channel, rows, channels):
            store(raw, row, (load(gradient, row) - level - (load(raw, row) - mean) * tilt) * gain)


@kernel
def pool(source: Floats, target: Floats, gradient: Floats, found: Floats) -> None:
    """2×2 max pooling. Given a `gradient` of the result, its first maxima get that in `found`."""
    _, height, width, channels, _ = source.shape
    found[:] = 0
    for pixel, (group, y, x) in enumerate(np.ndindex(target.shape[:3])):
        corner = ((group * height + 2 * y) * width + 2 * x) * channels
        right, down = channels * (2 * x + 1 < width), channels * width * (2 * y + 1 < height)
        for channel in range(channels):
            row, first = pixel * channels + channel, corner + channel
            places = first, first + right, first + down, first + down + right
            top = load(source, first)
            for place in places:
                top = maximum(top, load(source, place))
            store(target, row, top)
            if gradient.size:
                left = load(gradient, row)
                for place in places:
                    taken = if_above(top, load(source, place), 0.0, left)
                    accumulate(found, place, taken)
                    left = left - taken


@kernel
def into_lanes(images: Floats, target: Floats) -> None:
    """From (group, image, value)."""
    lanes = target.reshape(len(images), -1, LANES)
    for group, value in np.ndindex(lanes.shape[:2]):
        for lane in range(LANES):
            lanes[group, value, lane] = images[group, lane, value]
