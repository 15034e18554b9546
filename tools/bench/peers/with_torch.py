"""Times PyTorch (eager, TorchScript, torch.compile), with its own gradients and fused optimisers.

The GraphDef is first traced into straight-line Python, so interpreting it is never timed.
"""

import ctypes
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch._inductor import config as inductor
from torch.fx.experimental.proxy_tensor import make_fx

from graphdef import Attrs, Graph, Ops, strided_slice, unpadded
from timing import Case, Step, main


@dataclass
class Image:
    """An NHWC value held as a channels_last NCHW tensor, so no permutes stand between layers."""

    nchw: Tensor


def plain(x: Any) -> Any:
    return x.nchw.permute(0, 2, 3, 1) if isinstance(x, Image) else x


def tensor(array: np.ndarray) -> Tensor:
    """Copies a weight. An HWIO kernel is laid out so that its OIHW view is channels_last."""
    x = torch.tensor(array)
    return x.permute(3, 0, 1, 2).contiguous().permute(1, 2, 3, 0) if x.ndim == 4 else x


def padded(a: Attrs, x: Tensor, window: Any, fill: float) -> tuple[Tensor, list[int]]:
    """Returns the input and the symmetric padding that together give TensorFlow's padding."""
    same = a["padding"] == b"SAME"
    h, w = (
        same * max(k - (n % s or s), 0)
        for n, k, s in zip(x.shape[2:], window, a["strides"][1:3], strict=True)
    )
    return F.pad(x, (0, w % 2, 0, h % 2), value=fill) if h % 2 or w % 2 else x, [h // 2, w // 2]


def conv(a: Attrs, x: Tensor, w: Tensor, bias: Tensor | None = None, groups: int = 1) -> Tensor:
    x, padding = padded(a, x, w.shape[:2], 0)
    return F.conv2d(x, w.permute(3, 2, 0, 1), bias, a["strides"][1:3], padding, groups=groups)


def max_pool(a: Attrs, x: Tensor) -> Tensor:
    x, padding = padded(a, x, a["ksize"][1:3], -torch.inf)
    return F.max_pool2d(x, a["ksize"][1:3], a["strides"][1:3], padding)


POINTWISE: Ops = {
    "AddV2": torch.add,
    "BiasAdd": torch.add,
    "Sub": torch.sub,
    "Mul": torch.mul,
    "Maximum": torch.maximum,
    "Square": torch.square,
    "Rsqrt": torch.rsqrt,
    "RealDiv": torch.div,
    "Sqrt": torch.sqrt,
    "Exp": torch.exp,
    "Log": torch.log,
    "Erf": torch.erf,
    "Tanh": torch.tanh,
    "Sigmoid": torch.sigmoid,
    "Relu": F.relu,
    "Relu6": partial(F.hardtanh, min_val=0.0, max_val=6.0),
    "Gelu": partial(F.gelu, approximate="tanh"),
    "StopGradient": torch.detach,
    "SquaredDifference": lambda x, y: torch.square(x - y),
}
SPATIAL: Ops = {
    "Conv2D": conv,
    "ConvBias": conv,
    "DepthwiseConv2dNative": lambda a, x, w: conv(
        a, x, w.reshape(*w.shape[:2], 1, -1), groups=w.shape[2]
    ),
    "MaxPool": max_pool,
    "AvgPool": lambda a, x: unpadded(a) and F.avg_pool2d(x, a["ksize"][1:3], a["strides"][1:3]),
    "FusedBatchNormV3": lambda a, x, gain, bias, mean, var: F.batch_norm(
        x, mean, var, gain, bias, eps=a["epsilon"]
    ),
}
OTHER: Ops = {
    "Const": lambda a, x: tensor(x),
    "Softmax": lambda a, x: x.softmax(-1),
    "Mean": lambda a, x, axes: x.mean(axes.ravel().tolist(), a["keep_dims"]),
    "Sum": lambda a, x, axes: x.sum(axes.ravel().tolist(), a["keep_dims"]),
    "Max": lambda a, x, axes: x.amax(axes.ravel().tolist(), a["keep_dims"]),
    "LogSoftmax": lambda a, x: x.log_softmax(-1),
    "LeakyRelu": lambda a, x: F.leaky_relu(x, a["alpha"]),
    "TopKV2": lambda a, x, k: tuple(x.topk(int(k))),
    "Pad": lambda a, x, amounts: F.pad(x, amounts[::-1].ravel().tolist()),
    "Fill": lambda a, shape, x: x.expand(shape.tolist()),
    "ExpandDims": lambda a, x, axis: x.unsqueeze(int(axis)),
    "Conv2DBackpropInput": lambda a, shape, w, x: (
        unpadded(a)
        and Image(
            F.conv_transpose2d(
                x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1), None, a["strides"][1:3]
            )
        )
    ),
    "Reshape": lambda a, x, shape: x.reshape(shape.tolist()),
    "Transpose": lambda a, x, order: x.permute(order.tolist()),
    "ConcatV2": lambda a, *xs: torch.cat(xs[:-1], int(xs[-1])),
    "Split": lambda a, axis, x: x.chunk(a["num_split"], int(axis)),
    "StridedSlice": strided_slice,
    "ResourceGather": lambda a, x, ids: F.embedding(ids, x, sparse=True),
    "MatMul": lambda a, x, y: (x.T if a["transpose_a"] else x) @ (y.T if a["transpose_b"] else y),
    "BatchMatMulV2": lambda a, x, y: (x.mT if a["adj_x"] else x) @ (y.mT if a["adj_y"] else y),
    "Dense": lambda a, x, w, bias: torch.addmm(bias, x, w),
    "LayerNorm": lambda a, x, gain, bias: F.layer_norm(x, x.shape[-1:], gain, bias, a["#epsilon"]),
    "Attention": lambda a, q, k, v: F.scaled_dot_product_attention(q, k, v, scale=a["#scale"]),
    "SparseSoftmaxCrossEntropyWithLogits": lambda a, x, labels: F.cross_entropy(
        x, labels.long(), reduction="none"
    ),
}


def apply(op: str, a: Attrs, *xs: Any) -> Any:
    if op in SPATIAL:
        return Image(
            SPATIAL[op](
                a, xs[0].nchw if isinstance(xs[0], Image) else xs[0].permute(0, 3, 1, 2), *xs[1:]
            )
        )
    if op in OTHER:
        return OTHER[op](a, *map(plain, xs))
    if all(isinstance(x, Image) for x in xs):
        return Image(POINTWISE[op](*(x.nchw for x in xs)))
    return POINTWISE[op](*map(plain, xs))


def optimisers(graph: Graph, variables: dict[str, Tensor]) -> list[torch.optim.Optimizer]:
    groups: dict[tuple[Any, ...], list[Tensor]] = {}
    for name, u in graph.updates.items():
        groups.setdefault((u.rule, u.sparse, u.slot, *u.hyper), []).append(variables[name])
    makers: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "Adam": lambda xs, sparse, slot, rate, b1, b2, eps: torch.optim.Adam(
            xs, rate, (b1, b2), eps, fused=True
        ),
        "Momentum": lambda xs, sparse, slot, rate, momentum: torch.optim.SGD(
            xs, rate, momentum, fused=True
        ),
        "Adagrad": lambda xs, sparse, slot, rate: torch.optim.Adagrad(
            xs, rate, 0, 0, slot, 0, fused=not sparse and not xs[0].is_cuda
        ),
    }
    return [makers[rule](xs, *settings) for (rule, *settings), xs in groups.items()]


def with_copies(case: Case, inputs: tuple[Tensor, ...], step: Step) -> Step:
    """`step`, from feeds on the host to fetches on the host. The first `inputs` are the feeds."""
    feeds = [torch.from_numpy(array) for array in case.feeds.values()]

    def whole_step() -> list[Tensor]:
        torch.compiler.cudagraph_mark_step_begin()
        for on_gpu, on_host in zip(inputs, feeds, strict=False):
            on_gpu.copy_(on_host, non_blocking=True)
        return [output.cpu() for output in step()]

    return whole_step


def build(case: Case, threads: int, mode: str) -> Step:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(case.trains)
    torch.set_default_device("cuda" if case.on_gpu else "cpu")
    torch.backends.cudnn.allow_tf32 = False  # It is off already for matmuls.
    torch.backends.cudnn.benchmark = True
    graph, ops = Graph(case), {op: partial(apply, op) for op in (*POINTWISE, *SPATIAL, *OTHER)}
    variables = {name: tensor(graph.constant(name)).requires_grad_() for name in graph.updates}
    given = {name: torch.tensor(array) for name, array in case.feeds.items()} | variables
    inputs = tuple(given.values())
    constants = {
        name: graph.constant(name) for name, node in graph.nodes.items() if node.op == "Const"
    }
    # Made once, or each step would copy them.
    weights = {name: tensor(x) for name, x in constants.items() if x.dtype.kind == "f"}

    def interpret(*xs: Tensor) -> tuple[Tensor, ...]:
        return tuple(
            map(
                plain,
                graph.evaluate(ops, weights | dict(zip(given, xs, strict=True)), case.fetches),
            )
        )

    module = make_fx(interpret, pre_dispatch=True)(*inputs).eval()
    torch.set_default_device(None)  # While one is set, every call goes through Python.
    if mode == "script":
        script = torch.jit.trace(module, inputs, check_trace=False)
        forward = (script if case.trains else torch.jit.optimize_for_inference(script)).forward
    elif mode == "compile":
        # conda-forge keeps SLEEF outside libtorch, and without it Inductor silently emits
        # scalar code.
        for sleef in Path(sys.prefix, "lib").glob("libsleef.so"):
            ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
            inductor.cpp.vec_isa_ok = True
        inductor.cpp.use_decompose_tanh = True
        inductor.freezing = not case.trains  # As an option of torch.compile it would come too late.
        options = {"triton.cudagraphs": True} if case.on_gpu else {"cpp_wrapper": True}
        forward = torch.compile(module, dynamic=False, options=options)
    else:
        forward = module.forward
    finish = partial(with_copies, case, inputs) if case.on_gpu else lambda step: step
    if not case.trains:
        return finish(partial(forward, *inputs))
    updaters = optimisers(graph, variables)

    def step() -> list[Tensor]:
        (loss,) = forward(*inputs)
        loss.backward()
        for updater in updaters:
            updater.step()
        for variable in variables.values():
            variable.grad = None
        return [loss.detach()]

    return finish(step)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main({mode: partial(build, mode=mode) for mode in ("eager", "script", "compile")})
