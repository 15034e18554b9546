#!/usr/bin/env python3
"""Writes the benchmark workloads as cases. Usage: workloads.py OUT_DIR [NAME...]"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.random import Generator

from casefile import Model, write_cases


def normal(rng: Generator, *shape: int, scale: float = 1.0) -> np.ndarray:
    return (rng.standard_normal(shape) * scale).astype(np.float32)


def batch(value: np.ndarray, name: str) -> tf.Tensor:
    """A placeholder for `value` whose first dimension is left open, as in most real graphs."""
    return tf.placeholder(value.dtype, (None, *value.shape[1:]), name)


class Layers:
    """Layers whose weights are constants (a frozen graph) or variables (a trainable one)."""

    def __init__(self, rng: Generator, trainable: bool) -> None:
        self.rng = rng
        self.parameter = tf.Variable if trainable else tf.constant

    def weight(self, *shape: int, fan_in: int | None = None) -> tf.Tensor:
        fan_in = fan_in or int(np.prod(shape[:-1]))
        return self.parameter(normal(self.rng, *shape, scale=fan_in**-0.5))

    def near(self, value: float, size: int) -> tf.Tensor:
        return self.parameter(value + normal(self.rng, size, scale=0.05))

    def dense(self, x: tf.Tensor, units: int) -> tf.Tensor:
        return tf.nn.bias_add(tf.matmul(x, self.weight(x.shape[-1], units)), self.near(0, units))

    def conv(self, x: tf.Tensor, size: int, channels: int, stride: int = 1) -> tf.Tensor:
        return tf.nn.conv2d(x, self.weight(size, size, x.shape[-1], channels), stride, "SAME")

    def depthwise(self, x: tf.Tensor, stride: int) -> tf.Tensor:
        kernel = self.weight(3, 3, x.shape[-1], 1, fan_in=9)
        return tf.nn.depthwise_conv2d(x, kernel, [1, stride, stride, 1], "SAME")

    def batch_norm(self, x: tf.Tensor) -> tf.Tensor:
        scale, offset, mean, variance = (self.near(v, x.shape[-1]) for v in (1, 0, 0, 1))
        return tf.nn.fused_batch_norm(x, scale, offset, mean, variance, is_training=False)[0]

    def layer_norm(self, x: tf.Tensor) -> tf.Tensor:
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        size = x.shape[-1]
        return (x - mean) * tf.rsqrt(variance + 1e-5) * self.near(1, size) + self.near(0, size)

    def encoder(self, x: tf.Tensor, layers: int, heads: int) -> tf.Tensor:
        _, length, width = x.shape
        x = tf.reshape(x, [-1, width])
        for _ in range(layers):
            q, k, v = (
                tf.transpose(
                    tf.reshape(self.dense(x, width), [-1, length, heads, width // heads]),
                    [0, 2, 1, 3],
                )
                for _ in range(3)
            )
            scores = tf.matmul(q, k, transpose_b=True) * (width // heads) ** -0.5
            mixed = tf.transpose(tf.matmul(tf.nn.softmax(scores), v), [0, 2, 1, 3])
            x = self.layer_norm(x + self.dense(tf.reshape(mixed, [-1, width]), width))
            x = self.layer_norm(x + self.dense(gelu(self.dense(x, 4 * width)), width))
        return tf.reshape(x, [-1, length, width])


def gelu(x: tf.Tensor) -> tf.Tensor:
    return 0.5 * x * (1.0 + tf.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def classifier_step(
    rng: Generator,
    x: tf.Tensor,
    value: np.ndarray,
    logits: tf.Tensor,
    optimizer: tf.train.Optimizer,
) -> Model:
    classes = rng.integers(0, logits.shape[-1], len(value)).astype(np.int32)
    labels = batch(classes, "labels")
    loss = tf.reduce_mean(
        tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    )
    return Model({x: value, labels: classes}, [loss], [optimizer.minimize(loss)], steps=5)


def tiny_add(rng: Generator) -> Model:
    a = tf.placeholder(tf.float32, [3], "a")
    return Model({a: normal(rng, 3)}, [a + tf.constant([1.0, 2.0, 3.0])])


def small_ops_1000(rng: Generator) -> Model:
    x = y = tf.placeholder(tf.float32, [16], "x")
    for _ in range(250):
        y = tf.maximum(y * normal(rng, 16, scale=0.5) + x, normal(rng, 16)) - 0.25
    return Model({x: normal(rng, 16)}, [y])


def elementwise_4m(rng: Generator) -> Model:
    first, second = normal(rng, 4096, 1024), normal(rng, 4096, 1024)
    x, y = batch(first, "x"), batch(second, "y")
    z = gelu(x * normal(rng, 1024) + y) * tf.sigmoid(y)
    return Model({x: first, y: second}, [tf.reduce_mean(tf.square(z - x), axis=1)])


def mlp_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 1, 784)
    x = batch(value, "x")
    return Model({x: value}, [tf.nn.softmax(net.dense(tf.nn.relu(net.dense(x, 200)), 10))])


def mlp_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 64, 784)
    x = batch(value, "x")
    logits = net.dense(tf.nn.relu(net.dense(x, 200)), 10)
    return classifier_step(rng, x, value, logits, tf.train.AdamOptimizer(1e-4))


def cnn_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 64, 28, 28, 1)
    x = y = batch(value, "x")
    for channels in (32, 64):
        y = tf.nn.relu(tf.nn.bias_add(net.conv(y, 3, channels), net.near(0, channels)))
        y = tf.nn.max_pool2d(y, 2, 2, "VALID")
    logits = net.dense(tf.nn.relu(net.dense(tf.reshape(y, [-1, 7 * 7 * 64]), 128)), 10)
    return classifier_step(rng, x, value, logits, tf.train.MomentumOptimizer(1e-3, 0.9))


def embedding_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), rng.integers(0, 50_000, (256, 20)).astype(np.int32)
    words = batch(value, "words")
    bag = tf.reduce_mean(tf.gather(net.weight(50_000, 64, fan_in=1), words), axis=1)
    return classifier_step(
        rng, words, value, net.dense(bag, 16), tf.train.AdagradOptimizer(0.02, 1e-6)
    )


def lstm_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 100, 1, 64)
    x = batch(value, "x")
    kernel, bias = net.weight(64 + 128, 4 * 128), net.near(0, 4 * 128)

    def step(t: tf.Tensor, h: tf.Tensor, c: tf.Tensor) -> tuple[tf.Tensor, ...]:
        i, f, g, o = tf.split(
            tf.nn.bias_add(tf.matmul(tf.concat([x[t], h], 1), kernel), bias), 4, 1
        )
        c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
        return t + 1, tf.sigmoid(o) * tf.tanh(c), c

    start = tf.zeros([1, 128])
    _, h, _ = tf.while_loop(lambda t, h, c: t < tf.shape(x)[0], step, [0, start, start])
    return Model({x: value}, [h])


def mobilenet_v2_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 1, 224, 224, 3)
    x = batch(value, "x")
    y = tf.nn.relu6(net.batch_norm(net.conv(x, 3, 32, 2)))
    stages = [
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    ]
    for expansion, channels, blocks, stride in stages:
        for block in range(blocks):
            z = (
                y
                if expansion == 1
                else tf.nn.relu6(net.batch_norm(net.conv(y, 1, expansion * y.shape[-1])))
            )
            z = tf.nn.relu6(net.batch_norm(net.depthwise(z, 1 if block else stride)))
            z = net.batch_norm(net.conv(z, 1, channels))
            y = y + z if block else z
    y = tf.nn.relu6(net.batch_norm(net.conv(y, 1, 1280)))
    return Model({x: value}, [net.dense(tf.reduce_mean(y, [1, 2]), 1000)])


def resnet50_infer(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=False), normal(rng, 1, 224, 224, 3)
    x = batch(value, "x")
    y = tf.nn.max_pool2d(tf.nn.relu(net.batch_norm(net.conv(x, 7, 64, 2))), 3, 2, "SAME")
    for channels, blocks, stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            z = tf.nn.relu(net.batch_norm(net.conv(y, 1, channels)))
            z = tf.nn.relu(net.batch_norm(net.conv(z, 3, channels, 1 if block else stride)))
            z = net.batch_norm(net.conv(z, 1, 4 * channels))
            y = tf.nn.relu(
                z + (y if block else net.batch_norm(net.conv(y, 1, 4 * channels, stride)))
            )
    return Model({x: value}, [net.dense(tf.reduce_mean(y, [1, 2]), 1000)])


def transformer_infer(rng: Generator) -> Model:
    value = normal(rng, 1, 128, 256)
    x = batch(value, "x")
    return Model({x: value}, [Layers(rng, trainable=False).encoder(x, layers=4, heads=4)])


def transformer_train(rng: Generator) -> Model:
    net, value = Layers(rng, trainable=True), normal(rng, 8, 64, 128)
    x = batch(value, "x")
    logits = net.dense(tf.reduce_mean(net.encoder(x, layers=2, heads=4), axis=1), 10)
    return classifier_step(rng, x, value, logits, tf.train.AdamOptimizer(1e-5))


WORKLOADS = [
    tiny_add,
    small_ops_1000,
    elementwise_4m,
    mlp_infer,
    mlp_train,
    cnn_train,
    embedding_train,
    lstm_infer,
    mobilenet_v2_infer,
    resnet50_infer,
    transformer_infer,
    transformer_train,
]

if __name__ == "__main__":
    names = sys.argv[2:]
    write_cases(
        [w for w in WORKLOADS if not names or w.__name__ in names], Path(sys.argv[1]), seed=0
    )
