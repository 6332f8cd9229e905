"""Products and convolutions from their definitions, in Python's integers, and random layers."""

import numpy as np

import acl_mini as am
from tests import exact


def random_stage(rng, channels, depth, rounding="double", dtype=np.int8, **options):
    """A per-channel stage that leaves most sums of `depth` products unsaturated."""
    scale = rng.uniform(0.5, 1, channels) / (300 * max(depth, 1) ** 0.75)
    zero_point = 120 if dtype == np.uint8 else -7
    return am.OutputStage.from_scales(
        1, scale, 1, zero_point, rounding=rounding, dtype=dtype, **options
    )


def centred(tensor, zero_point):
    return tensor.astype(object) - np.asarray(zero_point).astype(object)


def finish(acc, bias, stage):
    if stage is not None:
        return exact.output_stage(acc.astype(np.int64), stage, bias)
    return exact.each(lambda x, y: exact.clamp(x + y), np.int32, acc, 0 if bias is None else bias)


def gemmlowp(a, b, a_zero_point=0, b_zero_point=0, *, bias=None, stage=None):
    return finish(centred(a, a_zero_point) @ centred(b, b_zero_point), bias, stage)


def patches(x, size, stride=(1, 1), padding="valid", dilation=(1, 1), fill=0):
    """(batch, y, x, tap_y, tap_x, channel), cut from a padded copy of `x`."""
    spans = [(taps - 1) * step + 1 for taps, step in zip(size, dilation, strict=True)]
    if padding == "valid":
        padding = ((0, 0), (0, 0))
    elif padding == "same":
        totals = [
            max(span - (length % step or step), 0)
            for span, length, step in zip(spans, x.shape[1:3], stride, strict=True)
        ]
        padding = [(total // 2, total - total // 2) for total in totals]
    padded = np.pad(x.astype(np.int64), [(0, 0), *padding, (0, 0)], constant_values=fill)
    views = np.lib.stride_tricks.sliding_window_view(padded, spans, axis=(1, 2))
    picked = views[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]
    return np.moveaxis(picked, 3, -1)


def conv2d(x, weights, x_zero_point=0, weight_zero_point=0, *, bias=None, stage=None, **walk):
    cut = patches(centred(x, x_zero_point), weights.shape[1:3], **walk).astype(object)
    filters = centred(np.moveaxis(weights, 0, -1), weight_zero_point)
    return finish(np.tensordot(cut, filters, 3), bias, stage)


def depthwise_conv2d(
    x, weights, x_zero_point=0, weight_zero_point=0, *, bias=None, stage=None, **walk
):
    cut = patches(centred(x, x_zero_point), weights.shape[1:3], **walk).astype(object)
    sources = np.arange(weights.shape[-1]) // (weights.shape[-1] // x.shape[-1])
    products = cut[..., sources] * centred(weights[0], weight_zero_point)
    return finish(products.sum(axis=(3, 4)), bias, stage)


def random_walk(rng):
    """A batch's first three lengths, a filter's size, and a way over the images that fits."""
    size, stride, dilation = (tuple(rng.integers(1, top, 2).tolist()) for top in (5, 4, 3))
    padding = ["valid", "same", rng.integers(0, 5, (2, 2)).tolist()][rng.integers(3)]
    spans = (np.array(size) - 1) * dilation + 1
    least = 1 if padding == "same" else spans
    if isinstance(padding, list):
        least = np.maximum(spans - np.sum(padding, axis=1), 1)
    image = (rng.integers(1, 3), *(least + rng.integers(0, 5, 2)))
    return image, size, {"stride": stride, "padding": padding, "dilation": dilation}
