"""Cases for the ops on images, boxes and spectra; see op_cases.py."""

import itertools

import numpy as np
import tensorflow as tf
from op_cases import Given, array, invalid, random, valid

ALIGNMENTS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def resizing():
    for kind, attrs in itertools.product(["Bilinear", "Bicubic", "NearestNeighbor"], ALIGNMENTS):
        for size in ([11, 3], [1, 14], [5, 7]):
            x = random(2, 5, 7, 3)
            valid(f"Resize{kind}", x, Given(size), scale=3, **attrs)
            target = Given([5, 7]) if kind == "NearestNeighbor" else x
            valid(f"Resize{kind}Grad", random(2, *size, 3), target, scale=3, **attrs)
        for dtype in ("uint8", "float16", "float64"):
            valid(
                f"Resize{kind}", random(1, 1, 4, 2, dtype=dtype), Given([3, 6]), scale=30, **attrs
            )
    for attrs, size in itertools.product(ALIGNMENTS[:2], [[11, 3], [2, 14], [1, 1]]):
        valid("ResizeArea", random(2, 5, 7, 3), Given(size), scale=3, **attrs)
    valid("ResizeBilinear", random(0, 2, 2, 1), Given([3, 3]))
    invalid("positive", "ResizeBilinear", random(1, 2, 2, 1), Given([0, 3]))
    invalid(
        "exclude",
        "ResizeBilinear",
        random(1, 2, 2, 1),
        Given([3, 3]),
        align_corners=True,
        half_pixel_centers=True,
    )


def cropping():
    boxes = array([[0, 0, 1, 1], [0.9, 0.13, 0.21, 0.7], [-0.3, 0.52, 0.8, 1.4]])
    which = array([1, 0, 1], "int32")
    for method, size in itertools.product(["bilinear", "nearest"], [[3, 5], [1, 1]]):
        for dtype in ("float32", "uint8"):
            x = random(2, 6, 7, 2, dtype=dtype)
            valid(
                "CropAndResize",
                x,
                boxes,
                which,
                Given(size),
                method=method,
                extrapolation_value=9.0,
                scale=30,
            )
        g = random(3, *size, 2)
        valid(
            "CropAndResizeGradImage",
            g,
            boxes,
            which,
            Given([2, 6, 7, 2]),
            method=method,
            T=tf.float32,
        )
    valid(
        "CropAndResizeGradBoxes",
        random(3, 3, 4, 2),
        random(2, 6, 8, 2),
        boxes * 0.97,
        which,
        scale=100,
    )
    valid("CropAndResize", random(2, 6, 7, 2), boxes[:0], which[:0], Given([2, 2]))
    invalid("image index 1", "CropAndResize", random(1, 6, 7, 2), boxes, which, Given([2, 2]))


def neighbourhoods():
    for padding, dtype in itertools.product(["VALID", "SAME"], ["float32", "int64"]):
        for sizes, strides, rates in [
            ((2, 3), (1, 2), (1, 1)),
            ((3, 2), (3, 1), (2, 3)),
            ((1, 1), (2, 2), (1, 1)),
        ]:
            attrs = {"ksizes": [1, *sizes, 1], "strides": [1, *strides, 1], "padding": padding}
            valid(
                "ExtractImagePatches",
                random(2, 6, 7, 3, dtype=dtype),
                rates=[1, *rates, 1],
                **attrs,
            )
        attrs = {"ksizes": [1, 2, 3, 1, 1], "strides": [1, 1, 2, 2, 1], "padding": padding}
        valid("ExtractVolumePatches", random(2, 3, 5, 4, 2, dtype=dtype), **attrs)
    ones = [1, 1, 1, 1]
    invalid(
        "does not fit",
        "ExtractImagePatches",
        random(1, 2, 2, 1),
        ksizes=[1, 5, 1, 1],
        strides=ones,
        rates=ones,
        padding="VALID",
    )
    for attrs in (
        {},
        {"depth_radius": 1, "beta": 0.75, "alpha": 0.1},
        {"depth_radius": 40, "beta": 0.3, "bias": 2.0},
    ):
        x = random(2, 3, 2, 9)
        valid("LRN", x, **attrs)
        valid("LRNGrad", random(*x.shape), x, tf.raw_ops.LRN(input=x, **attrs).numpy(), **attrs)
    invalid("rank 4", "LRN", random(2, 3))


def contrast():
    for shape in [(4, 5, 3), (2, 3, 4, 5, 1), (0, 4, 5, 3)]:
        valid("AdjustContrastv2", random(*shape), array(1.7))
    invalid("rank 3", "AdjustContrastv2", random(4, 5), array(1.7))


def suppression():
    corners = random(60, 2, low=0, high=4)
    boxes = np.concatenate([corners, corners + random(60, 2, low=-2, high=2)], 1)
    scores = np.round(random(60, low=0, high=1), 1)
    for count in (0, 5, 100):
        inputs = [boxes, scores, Given(count), array(0.2), array(0.15)]
        valid("NonMaxSuppression", *inputs[:3], iou_threshold=0.1)
        valid("NonMaxSuppressionV2", *inputs[:4])
        valid("NonMaxSuppressionV3", *inputs)
        for pad in (False, True):
            valid("NonMaxSuppressionV4", *inputs, pad_to_max_output_size=pad)
            valid("NonMaxSuppressionV5", *inputs, array(0.3 * pad), pad_to_max_output_size=pad)
    valid("NonMaxSuppressionV2", boxes[:0], scores[:0], Given(3), array(0.5))
    invalid("[0, 1]", "NonMaxSuppressionV2", boxes, scores, Given(3), array(1.5))
    invalid("box of 4", "NonMaxSuppressionV2", boxes[1:], scores, Given(3), array(0.5))


def spectra():
    # The lengths reach small and large radices, a row seen as a matrix, and a convolution.
    shapes = [((3, n), 1) for n in (1, 2, 15, 64, 400, 67 * 67, 6000, 263)] + [
        ((2, 5, 6), 2),
        ((2, 3, 4, 5), 3),
    ]
    for (shape, axes), (pair, part) in itertools.product(
        shapes, [("complex64", "float32"), ("complex128", "float64")]
    ):
        suffix = f"{axes}D" if axes > 1 else ""
        scale = 30 * np.sqrt(np.prod(shape))
        valid(f"FFT{suffix}", random(*shape, dtype=pair), scale=scale)
        valid(f"IFFT{suffix}", random(*shape, dtype=pair))
        for lengths in (shape[-axes:], [max(n - 1, 1) for n in shape[-axes:]]):
            x = random(*shape, dtype=part)
            valid(f"RFFT{suffix}", x, Given(lengths), Tcomplex=tf.as_dtype(pair), scale=scale)
            spectrum = np.fft.rfftn(x, lengths, range(-axes, 0)).astype(pair)
            valid(f"IRFFT{suffix}", spectrum, Given(lengths), Treal=tf.as_dtype(part), scale=30)
    valid("FFT", random(0, 4, dtype="complex64"))
    invalid("at least", "RFFT", random(4), Given([8]))
    invalid("rank 2", "FFT2D", random(4, dtype="complex64"))


for family in (resizing, cropping, neighbourhoods, contrast, suppression, spectra):
    family()
