"""Times JAX: one jitted step, with JAX's own gradients and donated state when it trains."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from graphdef import Attrs, Graph, Ops, Update, strided_slice, unpadded
from timing import Case, Step, Unsupported, main

jax.config.update("jax_cpu_enable_async_dispatch", False)


def conv(a: Attrs, x: Array, w: Array, groups: int = 1) -> Array:
    layout, padding = ("NHWC", "HWIO", "NHWC"), a["padding"].decode()
    return lax.conv_general_dilated(x, w, a["strides"][1:3], padding, None, None, layout, groups)


def matmul(x: Array, y: Array, swap_x: bool, swap_y: bool) -> Array:
    return jnp.einsum(f"...{'ki' if swap_x else 'ik'},...{'jk' if swap_y else 'kj'}->...ij", x, y)


def cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1)[:, 0]


PLAIN: Ops = {
    "Const": jnp.asarray,
    "AddV2": jnp.add,
    "BiasAdd": jnp.add,
    "Sub": jnp.subtract,
    "Mul": jnp.multiply,
    "Maximum": jnp.maximum,
    "Less": jnp.less,
    "Square": jnp.square,
    "Rsqrt": lax.rsqrt,
    "RealDiv": jnp.divide,
    "Sqrt": jnp.sqrt,
    "Exp": jnp.exp,
    "Log": jnp.log,
    "Erf": lax.erf,
    "LogSoftmax": jax.nn.log_softmax,
    "Tanh": jnp.tanh,
    "Sigmoid": jax.nn.sigmoid,
    "Relu": jax.nn.relu,
    "Relu6": jax.nn.relu6,
    "Softmax": jax.nn.softmax,
    "Gelu": jax.nn.gelu,
    "StopGradient": lax.stop_gradient,
    "SparseSoftmaxCrossEntropyWithLogits": cross_entropy,
}
OPS: Ops = {name: lambda a, *xs, f=f: f(*xs) for name, f in PLAIN.items()} | {
    "SquaredDifference": lambda a, x, y: jnp.square(x - y),
    "Mean": lambda a, x, axes: x.mean(axes.ravel().tolist(), keepdims=a["keep_dims"]),
    "Sum": lambda a, x, axes: x.sum(axes.ravel().tolist(), keepdims=a["keep_dims"]),
    "Max": lambda a, x, axes: x.max(axes.ravel().tolist(), keepdims=a["keep_dims"]),
    "LeakyRelu": lambda a, x: jax.nn.leaky_relu(x, a["alpha"]),
    "TopKV2": lambda a, x, k: lax.top_k(x, int(k)),
    "Pad": lambda a, x, amounts: jnp.pad(x, amounts.tolist()),
    "Fill": lambda a, shape, x: jnp.full(shape.tolist(), x),
    "ExpandDims": lambda a, x, axis: jnp.expand_dims(x, int(axis)),
    "AvgPool": lambda a, x: (
        lax.reduce_window(x, 0.0, lax.add, a["ksize"], a["strides"], unpadded(a))
        / (a["ksize"][1] * a["ksize"][2])
    ),
    "Conv2DBackpropInput": lambda a, shape, w, x: lax.conv_transpose(
        x, w, a["strides"][1:3], unpadded(a), transpose_kernel=True
    ),
    "Reshape": lambda a, x, shape: x.reshape(shape.tolist()),
    "Transpose": lambda a, x, order: x.transpose(order.tolist()),
    "Pack": lambda a, *xs: jnp.stack(xs, a["axis"]),
    "ConcatV2": lambda a, *xs: jnp.concatenate(xs[:-1], int(xs[-1])),
    "Split": lambda a, axis, x: jnp.split(x, a["num_split"], int(axis)),
    "StridedSlice": strided_slice,
    "ResourceGather": lambda a, x, ids: x[ids],
    "MatMul": lambda a, x, y: matmul(x, y, a["transpose_a"], a["transpose_b"]),
    "BatchMatMulV2": lambda a, x, y: matmul(x, y, a["adj_x"], a["adj_y"]),
    "Conv2D": conv,
    "DepthwiseConv2dNative": lambda a, x, w: conv(a, x, w.reshape(*w.shape[:2], 1, -1), w.shape[2]),
    "MaxPool": lambda a, x: lax.reduce_window(
        x, -jnp.inf, lax.max, a["ksize"], a["strides"], a["padding"].decode()
    ),
    "FusedBatchNormV3": lambda a, x, gain, bias, mean, var: (
        (x - mean) * (gain * lax.rsqrt(var + a["epsilon"])) + bias
    ),
    "While": lambda cond, body, xs: lax.while_loop(lambda xs: cond(xs)[0], body, xs),
}


def optimise(
    update: Update, state: list[Array], grad: Array, count: Array, ids: Array | None
) -> list[Array]:
    """A variable and its slots after one step; a sparse `grad` is that of the rows `ids`."""
    x, m, *rest = state
    rate, *hyper = update.hyper
    if update.rule == "Adam":
        b1, b2, epsilon = hyper
        m, v = b1 * m + (1 - b1) * grad, b2 * rest[0] + (1 - b2) * grad * grad
        return [
            x - rate * jnp.sqrt(1 - b2**count) / (1 - b1**count) * m / (jnp.sqrt(v) + epsilon),
            m,
            v,
        ]
    if update.rule == "Momentum":
        m = hyper[0] * m + grad
        return [x - rate * m, m]
    if ids is None:
        m = m + grad * grad
        return [x - rate * grad * lax.rsqrt(m), m]
    ids, grad = ids.ravel(), grad.reshape(-1, *x.shape[1:])
    # One position stands for all those that hold the same id.
    owner = jnp.zeros(len(x), jnp.int32).at[ids].set(jnp.arange(len(ids)))[ids]
    grad = jnp.zeros_like(grad).at[owner].add(grad)
    m = m.at[ids].add(grad * grad)
    return [x.at[ids].add(-rate * grad * lax.rsqrt(m[ids])), m]


def trainer(
    graph: Graph, evaluate: Callable[..., list[Array]], feeds: dict[str, Array], loss: str
) -> Step:
    lookups = [
        n
        for n in graph.nodes.values()
        if n.op == "ResourceGather" and graph.updates[n.input[0]].sparse
    ]
    gathers = {node.input[0]: node for node in lookups}
    if len(gathers) != len(lookups):
        raise Unsupported("a variable is gathered from twice")

    @partial(jax.jit, donate_argnums=(0, 1))
    def advance(
        state: dict[str, list[Array]], count: Array, feeds: dict[str, Array]
    ) -> tuple[Any, ...]:
        ids = {name: evaluate(feeds, node.input[1:2])[0] for name, node in gathers.items()}
        leaves = {name: s[0] for name, s in state.items() if name not in ids}
        leaves |= {gathers[name].name: state[name][0][ids[name]] for name in ids}
        value, grads = jax.value_and_grad(lambda leaves: evaluate(feeds | leaves, [loss])[0])(
            leaves
        )
        grads |= {name: grads[node.name] for name, node in gathers.items()}
        state = {
            name: optimise(u, state[name], grads[name], count, ids.get(name))
            for name, u in graph.updates.items()
        }
        return state, count + 1, value

    state, count = {}, jnp.float32(1)
    for name, update in graph.updates.items():
        x = jnp.array(graph.constant(name))
        state[name] = [
            x,
            *(jnp.full_like(x, update.slot) for _ in range(1 + (update.rule == "Adam"))),
        ]

    def step() -> list[Array]:
        nonlocal state, count
        state, count, value = advance(state, count, feeds)
        return [value.block_until_ready()]

    return step


def build(case: Case, threads: int) -> Step:
    os.environ["PJRT_NPROC"] = str(threads)  # Both are read when the first array is made.
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")
    jax.config.update("jax_platforms", "cuda" if case.on_gpu else "cpu")
    if case.on_gpu:
        jax.config.update("jax_default_matmul_precision", "highest")  # The default is TF32.
    graph = Graph(case)
    evaluate = partial(graph.evaluate, OPS)
    # A jitted function copies NumPy arrays to the GPU on every call.
    feeds = {name: x if case.on_gpu else jnp.array(x) for name, x in case.feeds.items()}
    if case.trains:
        return trainer(graph, evaluate, feeds, *case.fetches)
    forward, arrays = (
        jax.jit(lambda *xs: evaluate(dict(zip(feeds, xs, strict=True)), case.fetches)),
        list(feeds.values()),
    )

    def step() -> list[Array]:
        outputs = forward(*arrays)
        outputs[0].block_until_ready()  # All outputs of one executable become ready together.
        return outputs

    return step


def build_and_fetch(case: Case, threads: int) -> Step:
    step = build(case, threads)
    return (lambda: jax.device_get(step())) if case.on_gpu else step


if __name__ == "__main__":
    main({"jit": build_and_fetch})
