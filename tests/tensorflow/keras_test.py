"""Exports Keras models with random weights, and checks that Sluice agrees with TensorFlow on each.

python -B tests/tensorflow/keras_test.py bazel-bin/tools/sluice [--all] [--keep DIR] [MODEL...]
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from harness import SLUICE, assert_same, call, main, run, storable

# isort: split
import keras
import numpy as np
import tensorflow as tf
from keras import layers

random = np.random.default_rng(0)
TOLERANCE = 1e-3
SENTENCES = ["The cat sat on the mat.", "A dog, and ANOTHER dog!", "", "cats and dogs"]


def floats(*shape):
    return random.normal(size=shape).astype(np.float32)


def tokens(*shape):
    """With some zeros, which a mask hides."""
    return (random.integers(1, 50, shape) * (random.random(shape) < 0.8)).astype(np.int32)


def chain(example, *steps):
    dtype = "string" if example.dtype.kind == "O" else example.dtype.name
    return keras.Sequential([keras.Input(example.shape[1:], dtype=dtype), *steps]), [example]


def bidirectional_lstm():
    return chain(
        tokens(4, 20),
        layers.Embedding(50, 32, mask_zero=True),
        layers.Bidirectional(layers.LSTM(64, return_sequences=True)),
        layers.Bidirectional(layers.LSTM(32)),
        layers.Dense(3, activation="softmax"),
    )


def convolution_and_gru():
    return chain(
        floats(3, 40, 8),
        layers.Conv1D(16, 3, padding="causal", dilation_rate=2, activation="elu"),
        layers.MaxPooling1D(),
        layers.GRU(24, return_sequences=True),
        layers.TimeDistributed(layers.Dense(4)),
    )


def attention():
    words = keras.Input([16], dtype="int32")
    x = layers.Embedding(50, 64)(words)
    for _ in range(2):
        attended = layers.MultiHeadAttention(4, 16, dropout=0.1)(x, x, use_causal_mask=True)
        x = layers.LayerNormalization()(x + attended)
        x = layers.LayerNormalization()(x + layers.Dense(64)(layers.Dense(128, "gelu")(x)))
    return keras.Model(words, layers.GlobalAveragePooling1D()(x)), [tokens(2, 16)]


def text_classifier():
    vectorize = layers.TextVectorization(output_sequence_length=8)
    vectorize.adapt(SENTENCES[:2])
    return chain(
        np.array(SENTENCES, object)[:, None],
        vectorize,
        layers.Embedding(20, 8),
        layers.GlobalMaxPooling1D(),
        layers.Dense(2),
    )


def categorical_features():
    colour, code, size = (keras.Input([1], dtype=d) for d in ("string", "int64", "float32"))
    features = [
        layers.StringLookup(vocabulary=["red", "green"], output_mode="one_hot")(colour),
        layers.Hashing(8, output_mode="one_hot")(colour),
        layers.IntegerLookup(vocabulary=[7, 42], output_mode="multi_hot")(code),
        layers.Discretization([-0.5, 0.5], output_mode="one_hot")(size),
        layers.Normalization(mean=1.0, variance=4.0)(size),
    ]
    joined = layers.Concatenate()([keras.ops.cast(feature, "float32") for feature in features])
    examples = [
        np.array([["red"], ["blue"], ["green"]], object),
        np.int64([[42], [1], [7]]),
        floats(3, 1),
    ]
    return keras.Model([colour, code, size], layers.Dense(2)(joined)), examples


def unet():
    image = keras.Input([40, 40, 3])
    x = layers.Rescaling(2.0, -1.0)(layers.Resizing(32, 32)(image, training=False))
    skip = layers.GroupNormalization(4)(layers.SeparableConv2D(16, 3, padding="same")(x))
    x = layers.Conv2D(32, 3, 2, "same")(layers.PReLU()(skip))
    # Otherwise the exported model updates its statistics, and cannot be frozen.
    x = layers.BatchNormalization()(x, training=False)
    x = layers.Conv2DTranspose(16, 3, 2, "same", activation="relu")(layers.AveragePooling2D(2)(x))
    x = layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(x), skip])
    return keras.Model(image, layers.Conv2D(2, 1, activation="sigmoid")(x)), [floats(2, 40, 40, 3)]


def application(name):
    """Features, since random weights make all classes equally likely."""
    model = getattr(keras.applications, name)(
        weights=None, include_top=False, input_shape=(128, 128, 3)
    )
    return model, [floats(1, 128, 128, 3) * 50 + 128]


QUICK = [
    bidirectional_lstm,
    convolution_and_gru,
    attention,
    text_classifier,
    categorical_features,
    unet,
]
APPLICATIONS = ["EfficientNetB0", "MobileNetV3Small", "ConvNeXtTiny", "Xception"]


def write_case(folder, signature, feeds, outputs):
    """Makes `folder` a case for tools/bench."""
    spec = {
        "model": "model",
        "rtol": TOLERANCE,
        "atol": TOLERANCE * max(float(abs(o).max()) for o in outputs.values()),
    }
    for kind, side, arrays in (("feeds", "inputs", feeds), ("fetches", "outputs", outputs)):
        spec[kind] = {row["note"]: f"{row['name']}.npy" for row in signature[side]}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", storable(array))
    (folder / "case.json").write_text(json.dumps(spec))


def check(build, kept, folder):
    folder = kept or folder
    keras.utils.set_random_seed(0)
    model, examples = build()
    for weight in model.weights:
        # Biases, scales and moving statistics would all start as 0 or 1.
        if len(weight.shape) == 1 and weight.dtype == "float32":
            weight.assign_add(np.abs(floats(*weight.shape)) * 0.1)
    model.export(str(folder / "model"), verbose=False)

    feeds = {tensor.name: example for tensor, example in zip(model.inputs, examples, strict=True)}
    loaded = tf.saved_model.load(folder / "model")
    outputs = loaded.signatures["serving_default"](**{k: tf.constant(v) for k, v in feeds.items()})
    outputs = {name: output.numpy() for name, output in outputs.items()}
    report = json.loads(call(SLUICE, "inspect", folder / "model", "--json"))
    signature = report["signatures"]["serving_default"]
    if kept:
        write_case(folder, signature, feeds, outputs)
    got = run(folder / "model", feeds, list(outputs), "--signature=serving_default")
    assert_same(got, outputs.values(), TOLERANCE)

    if not any("HashTable" in op["name"] for op in report["ops"]):
        call(SLUICE, "convert", folder / "model", "--freeze", "-o", folder / "frozen.pb")
        fed = {row["note"]: feeds[row["name"]] for row in signature["inputs"]}
        frozen = run(folder / "frozen.pb", fed, [row["note"] for row in signature["outputs"]])
        assert_same(frozen, outputs.values(), TOLERANCE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--all", action="store_true", help="also the applications, which are slow to export"
    )
    parser.add_argument(
        "--keep", type=Path, help="leave each model there, as a case for tools/bench"
    )
    parser.add_argument("models", nargs="*")
    args = parser.parse_args(sys.argv[2:])
    builders = {build.__name__: build for build in QUICK}
    names = args.models or [*builders, *(APPLICATIONS if args.all else [])]
    builders |= {name: partial(application, name) for name in APPLICATIONS}
    sys.exit(
        main(
            {name: partial(check, builders[name], args.keep and args.keep / name) for name in names}
        )
    )
