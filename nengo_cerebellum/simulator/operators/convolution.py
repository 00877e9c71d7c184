"""A kernel for convolutions: each output position gathers its patch, and weighs it."""

from functools import partial
from typing import Any

import numpy as np
from nengo.builder.signal import SignalDict
from nengo.builder.transforms import GeneralConvInc, conv2d, conv2d_gradx
from numba import uint64

from nengo_cerebellum.compiled.kernels import Array, Step, Steps, kernel
from nengo_cerebellum.simulator.operators.algebra import add_columns
from nengo_cerebellum.simulator.parts import pooled, split
from nengo_cerebellum.simulator.registry import register_kernel

DENSE = 0.25  # share of inputs not silent from which BLAS is faster than skipping
ROWS = 64  # the fewest positions in a part; BLAS packs the weights anew for each
NARROW = 8  # a group of fewer filters is not worth its own patches


@register_kernel(GeneralConvInc)
def _convolution(
    op: GeneralConvInc, signals: SignalDict, dt: float, rng: Any
) -> Step | None:
    conv, weights = op.conv, signals[op.W]
    if conv.dimensions > 2 or not weights.dtype == op.X.dtype == op.Y.dtype:
        return None
    x, y = (
        signals[signal].reshape(-1, shape.n_channels)
        if conv.channels_last
        else signals[signal].reshape(shape.n_channels, -1).T
        for signal, shape in ((op.X, conv.input_shape), (op.Y, conv.output_shape))
    )
    taps, (inputs, filters) = _taps(op), weights.shape[-2:]
    columns, share = weights.reshape(-1, filters), filters // conv.groups
    work = len(y) * weights.size // 8
    if conv.groups == 1:
        return split(lambda s: _dense(y[s], x, taps[s], columns), len(y), work, ROWS)
    if share < NARROW:
        channels = (np.arange(filters) // share * inputs).astype(np.uint32)
        given = columns.reshape(-1, inputs, filters), channels
        return split(
            lambda s: partial(_grouped, y[s], x, taps[s], *given), len(y), work
        )

    def group(k: int) -> Step:
        own, block = np.s_[:, k * share : (k + 1) * share], columns[:, :share].copy()
        every = np.arange(len(block), dtype=np.int32)[:, None]
        weigh = _dense(y[own], x[:, k * inputs : (k + 1) * inputs], taps, block)
        return Steps([partial(_gather, block, columns[own], every), weigh])

    return pooled([(group(k), work // conv.groups) for k in range(conv.groups)])


def _dense(y: Array, x: Array, taps: Array, columns: Array) -> Step:
    patches, sums = (
        np.zeros((len(y), len(columns)), x.dtype),
        np.empty(y.shape, x.dtype),
    )
    picks = np.empty(len(columns), np.uint32)
    return Steps(
        [
            partial(_gather, patches, x, taps),
            partial(_weigh, sums, patches, columns, picks),
            partial(_add, y, sums),
        ]
    )


def _taps(op: GeneralConvInc) -> Array:
    """The input position under each tap at each output position; -1 in the padding.

    Nengo's own convolution of the positions' numbers gives them.
    """
    conv, flat = op.conv, (1,) * (2 - op.conv.dimensions)
    image = flat + conv.input_shape.spatial_shape
    numbers = np.arange(1.0, np.prod(image) + 1).reshape(1, *image, 1)
    count = np.prod(conv.kernel_size)
    picks = np.eye(count).reshape(*flat, *conv.kernel_size, 1, count)
    layout = {"pad": conv.padding.upper(), "stride": flat + conv.strides}
    if op.is_transpose:
        size = flat + conv.output_shape.spatial_shape
        found = conv2d_gradx(picks, numbers, xsize=size, **layout)
    else:
        found = conv2d(numbers, picks, **layout)
    return found.reshape(-1, count).astype(np.int32) - 1


@kernel
def _gather(patches: Array, x: Array, taps: Array) -> None:
    channels = x.shape[1]
    for p in range(len(taps)):
        for k in range(taps.shape[1]):
            source = taps[p, k]
            if source >= 0:
                for c in range(channels):
                    patches[p, uint64(k * channels + c)] = x[uint64(source), c]


@kernel
def _weigh(sums: Array, patches: Array, columns: Array, picks: Array) -> None:
    active = 0
    for p in range(len(patches)):
        for j in range(patches.shape[1]):
            active += patches[p, j] != 0
    if active > DENSE * patches.size:
        np.dot(patches, columns, sums)
        return
    sums[:] = 0
    for p in range(len(patches)):
        add_columns(sums[p], sums[p, :0], columns, patches[p], 0, picks)


@kernel
def _add(y: Array, sums: Array) -> None:
    for p in range(len(y)):
        for f in range(y.shape[1]):
            y[p, f] += sums[p, f]


@kernel
def _grouped(y: Array, x: Array, taps: Array, weights: Array, channels: Array) -> None:
    """Filter ``f`` sees the few channels from ``channels[f]`` on."""
    for p in range(len(taps)):
        for k in range(taps.shape[1]):
            source = taps[p, k]
            for c in range(weights.shape[1] if source >= 0 else 0):
                for f in range(y.shape[1]):
                    y[p, f] += (
                        weights[k, c, f] * x[uint64(source), uint64(channels[f] + c)]
                    )
