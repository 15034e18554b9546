#!/usr/bin/env python3
"""Writes workloads of other kinds and awkward sizes, which show whether the speed is general.

Usage: further_workloads.py OUT_DIR [NAME...]
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.random import Generator

from casefile import Model, write_cases
from workloads import Layers, batch, classifier_step, normal


def conv_layer(net: Layers, x: tf.Tensor, size: int, channels: int, stride: int = 1) -> tf.Tensor:
    return tf.nn.relu(tf.nn.bias_add(net.conv(x, size, channels, stride), net.near(0, channels)))


def gated_unit(net: Layers, inputs: int, units: int) -> Callable[..., tf.Tensor]:
    """A GRU cell, as a function of the input and the state."""
    gates, gate_bias = net.weight(inputs + units, 2 * units), net.near(0, 2 * units)
    update, update_bias = net.weight(inputs + units, units), net.near(0, units)

    def cell(x: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        both = tf.sigmoid(tf.nn.bias_add(tf.matmul(tf.concat([x, h], 1), gates), gate_bias))
        r, z = tf.split(both, 2, 1)
        new = tf.tanh(tf.nn.bias_add(tf.matmul(tf.concat([x, r * h], 1), update), update_bias))
        return z * h + (1.0 - z) * new

    return cell


def odd_cnn_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 3, 57, 57, 3)
    x = y = batch(value, "x")
    for size, channels in [(5, 19), (3, 37), (3, 75)]:
        y = tf.nn.leaky_relu(tf.nn.bias_add(net.conv(y, size, channels), net.near(0, channels)))
        y = tf.nn.avg_pool2d(y, 2, 2, "VALID")
    return Model({x: value}, [net.dense(tf.reduce_mean(y, [1, 2]), 13)])


def odd_mlp_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 37, 301)
    x = batch(value, "x")
    y = tf.tanh(net.dense(tf.tanh(net.dense(x, 517)), 129))
    return Model({x: value}, [tf.nn.softmax(net.dense(y, 11))])


def heat_stencil(rng: Generator) -> Model:
    value = normal(rng, 515, 387)
    x = y = tf.placeholder(tf.float32, value.shape, "x")
    for _ in range(6):
        z = tf.pad(y, [[1, 1], [1, 1]])
        y += 0.2 * (z[:-2, 1:-1] + z[2:, 1:-1] + z[1:-1, :-2] + z[1:-1, 2:] - 4.0 * y)
    return Model({x: value}, [y])


def nearest_neighbours(rng: Generator) -> Model:
    value, points = normal(rng, 101, 61), normal(rng, 5003, 61)
    x = batch(value, "x")
    lengths = tf.reduce_sum(tf.square(x), 1, keepdims=True) + np.square(points).sum(1)
    closeness = 2.0 * tf.matmul(x, points, transpose_b=True) - lengths
    return Model({x: value}, [tf.math.top_k(closeness, 10).values])


def n_body(rng: Generator) -> Model:
    value = normal(rng, 701, 3)
    x = batch(value, "x")
    apart = tf.expand_dims(x, 0) - tf.expand_dims(x, 1)
    inverse = tf.rsqrt(tf.reduce_sum(tf.square(apart), 2, keepdims=True) + 0.01)
    return Model({x: value}, [tf.reduce_sum(apart * (inverse * inverse * inverse), 1)])


def wide_softmax(rng: Generator) -> Model:
    value = normal(rng, 33, 30011)
    x = batch(value, "x")
    return Model({x: value}, [tf.nn.log_softmax(x * 0.7)])


def unet_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 1, 88, 120, 3)
    x = batch(value, "x")
    fine = conv_layer(net, conv_layer(net, x, 3, 24), 3, 24)
    coarse = conv_layer(net, conv_layer(net, tf.nn.max_pool2d(fine, 2, 2, "VALID"), 3, 48), 3, 48)
    raised = tf.nn.conv2d_transpose(coarse, net.weight(2, 2, 24, 48), [1, 88, 120, 24], 2, "VALID")
    return Model({x: value}, [net.conv(conv_layer(net, tf.concat([fine, raised], 3), 3, 24), 1, 5)])


def gru_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 24, 12, 41)
    x, h, cell = batch(value, "x"), tf.zeros([24, 90]), gated_unit(net, 41, 90)
    for t in range(12):
        h = cell(x[:, t], h)
    return classifier_step(rng, x, value, net.dense(h, 7), tf.train.AdamOptimizer(1e-4))


def batch_norm_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 20, 22, 22, 3)
    x = y = batch(value, "x")
    for channels, stride in [(24, 1), (40, 2), (40, 1)]:
        y = net.conv(y, 3, channels, stride)
        mean, variance = tf.nn.moments(y, [0, 1, 2], keepdims=True)
        y = (y - mean) * tf.rsqrt(variance + 1e-3) * net.near(1, channels) + net.near(0, channels)
        y = tf.nn.relu(y)
    logits = net.dense(tf.reduce_mean(y, [1, 2]), 10)
    return classifier_step(rng, x, value, logits, tf.train.MomentumOptimizer(1e-3, 0.9))


def autoencoder_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 50, 613)
    x = y = batch(value, "x")
    for units in (250, 30, 250):
        y = tf.sigmoid(net.dense(y, units))
    loss = tf.reduce_mean(tf.square(net.dense(y, 613) - x))
    return Model({x: value}, [loss], [tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)], steps=5)


def long_attention(rng: Generator) -> Model:
    value = normal(rng, 2, 333, 120)
    x = batch(value, "x")
    return Model({x: value}, [Layers(rng, trainable=False).encoder(x, layers=1, heads=3)])


def option_prices(rng: Generator) -> Model:
    values = [rng.uniform(0.5, 2, 300_007).astype(np.float32) for _ in range(3)]
    spot, strike, years = (batch(v, name) for v, name in zip(values, "sky", strict=True))
    spread = 0.3 * tf.sqrt(years)
    high = (tf.log(spot / strike) + 0.065 * years) / spread
    above, below = (0.5 + 0.5 * tf.erf(d * 0.70710678) for d in (high, high - spread))
    price = spot * above - strike * tf.exp(-0.02 * years) * below
    return Model(dict(zip((spot, strike, years), values, strict=True)), [price])


def gru_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 45, 7, 33)
    x, cell = batch(value, "x"), gated_unit(net, 33, 100)
    _, h = tf.while_loop(
        lambda t, h: t < tf.shape(x)[0],
        lambda t, h: (t + 1, cell(x[t], h)),
        [0, tf.zeros([7, 100])],
    )
    return Model({x: value}, [h])


def text_cnn_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 5, 1, 83, 150)
    x = batch(value, "x")
    features = [
        tf.reduce_max(
            tf.nn.relu(tf.nn.conv2d(x, net.weight(1, width, 150, 100), 1, "VALID")), [1, 2]
        )
        for width in (3, 4, 5)
    ]
    return Model({x: value}, [net.dense(tf.concat(features, 1), 4)])


def inception_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 2, 17, 17, 136)
    x = y = batch(value, "x")
    for _ in range(2):
        branches = [
            conv_layer(net, y, 1, 40),
            conv_layer(net, conv_layer(net, y, 1, 48), 3, 56),
            conv_layer(net, conv_layer(net, y, 1, 12), 5, 20),
            conv_layer(net, tf.nn.max_pool2d(y, 3, 1, "SAME"), 1, 20),
        ]
        y = tf.concat(branches, 3)
    return Model({x: value}, [y])


def edge_filter(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 1, 481, 641, 3)
    x = batch(value, "x")
    smooth = net.depthwise(x, 1)
    across, down = net.depthwise(smooth, 1), net.depthwise(smooth, 1)
    return Model({x: value}, [tf.sqrt(tf.square(across) + tf.square(down))])


def correlation(rng: Generator) -> Model:
    value = normal(rng, 9001, 45)
    x = batch(value, "x")
    mean, variance = tf.nn.moments(x, [0], keepdims=True)
    z = (x - mean) * tf.rsqrt(variance)
    return Model({x: value}, [tf.matmul(z, z, transpose_a=True) / 9001.0])


def separable_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 12, 30, 30, 3)
    x = batch(value, "x")
    y = conv_layer(net, x, 3, 20)
    for channels, stride in [(44, 2), (88, 1)]:
        y = conv_layer(net, tf.nn.relu6(net.depthwise(y, stride)), 1, channels)
    logits = net.dense(tf.reduce_mean(y, [1, 2]), 10)
    return classifier_step(rng, x, value, logits, tf.train.AdamOptimizer(1e-4))


def factorization_train(rng: Generator) -> Model:
    net = Layers(rng, trainable=True)
    values = [rng.integers(0, count, 1500).astype(np.int32) for count in (20_011, 7001)]
    values.append(normal(rng, 1500))
    users, items, ratings = (batch(v, name) for v, name in zip(values, "uir", strict=True))
    product = tf.gather(net.weight(20_011, 40, fan_in=6), users) * tf.gather(
        net.weight(7001, 40, fan_in=6), items
    )
    loss = tf.reduce_mean(tf.square(tf.reduce_sum(product, 1) - ratings))
    feeds = dict(zip((users, items, ratings), values, strict=True))
    return Model(feeds, [loss], [tf.train.AdagradOptimizer(0.02, 1e-6).minimize(loss)], steps=5)


def regression_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 300, 2999)
    x = batch(value, "x")
    return classifier_step(rng, x, value, net.dense(x, 3), tf.train.AdagradOptimizer(0.001))


# Tune on the first ten only, so that the second show whether the gains carry over.
SETS = {
    "first": [
        odd_cnn_infer,
        odd_mlp_infer,
        heat_stencil,
        nearest_neighbours,
        n_body,
        wide_softmax,
        unet_infer,
        gru_train,
        batch_norm_train,
        autoencoder_train,
    ],
    "second": [
        long_attention,
        option_prices,
        gru_infer,
        text_cnn_infer,
        inception_infer,
        edge_filter,
        correlation,
        separable_train,
        factorization_train,
        regression_train,
    ],
}

if __name__ == "__main__":
    names = sys.argv[2:]
    for folder, workloads in SETS.items():
        chosen = [w for w in workloads if not names or w.__name__ in names]
        write_cases(chosen, Path(sys.argv[1], folder), seed=0)
