"""Times OpenVINO, which reads the GraphDef itself, through its C API."""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from timing import Case, Step, Unsupported, main

LIBRARY = ctypes.CDLL(str(min(Path(sys.prefix, "lib").glob("libopenvino_c.so*"))))
LIBRARY.ov_get_last_err_msg.restype = c_char_p


class PartialShape(ctypes.Structure):
    """ov_partial_shape_t: the rank and each dimension are (minimum, maximum) pairs."""

    _fields_ = (("rank", c_int64 * 2), ("dims", POINTER(c_int64)))


def call(function: str, *args: Any) -> None:
    if getattr(LIBRARY, function)(*args):
        raise Unsupported(
            (LIBRARY.ov_get_last_err_msg() or b"failed").decode().strip().split("\n")[-1]
        )


def create(function: str, *args: Any) -> c_void_p:
    call(function, *args, byref(result := c_void_p()))
    return result


def view(request: c_void_p, name: str, like: np.ndarray) -> np.ndarray:
    """The request's own memory for a tensor, so that a step copies nothing in or out."""
    tensor = create("ov_infer_request_get_tensor", request, name.encode())
    call("ov_tensor_get_byte_size", tensor, byref(size := c_size_t()))
    if size.value != like.nbytes:
        raise Unsupported(f"{name} does not have the expected static size")
    memory = ctypes.cast(create("ov_tensor_data", tensor), POINTER(ctypes.c_char * size.value))
    return np.frombuffer(memoryview(memory.contents), like.dtype).reshape(like.shape)


def build(case: Case, threads: int) -> Step:
    if case.trains:
        raise Unsupported("OpenVINO does not train")
    core = create("ov_core_create")
    model = create("ov_core_read_model", core, bytes(case.model), None)
    for name, array in case.feeds.items():
        dims = (c_int64 * (2 * array.ndim))(*np.repeat(array.shape, 2))
        call(
            "ov_model_reshape_input_by_name",
            model,
            name.encode(),
            PartialShape((array.ndim, array.ndim), dims),
        )
    settings = [b"PERFORMANCE_HINT", b"LATENCY", b"INFERENCE_PRECISION_HINT", b"f32"]
    settings += [b"INFERENCE_NUM_THREADS", b"%d" % threads]
    compiled = c_void_p()
    call(
        "ov_core_compile_model",
        core,
        model,
        b"CPU",
        c_size_t(len(settings)),
        byref(compiled),
        *settings,
    )
    request = create("ov_compiled_model_create_infer_request", compiled)
    for name, array in case.feeds.items():
        view(request, name, array)[...] = array
    call("ov_infer_request_infer", request)
    outputs = [view(request, name, array) for name, array in case.fetches.items()]
    infer = LIBRARY.ov_infer_request_infer

    def step() -> list[np.ndarray]:
        if infer(request):
            raise RuntimeError(LIBRARY.ov_get_last_err_msg())
        return outputs

    return step


if __name__ == "__main__":
    main({"latency": build})
