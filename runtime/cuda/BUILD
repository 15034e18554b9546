load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//runtime:__pkg__",
    "//tests:__subpackages__",
])

# The text that every generated kernel starts with, in this order, as a string.
genrule(
    name = "prelude",
    srcs = [
        # do not sort
        "kernels/library.cuh",
        "//runtime/scalar:formulas.h",
        "kernels/threads.cuh",
        "kernels/sequences.cuh",
        "kernels/contractions.cuh",
    ],
    outs = ["prelude.cc"],
    cmd = """{
      echo 'namespace sluice::cuda { extern const char* const kPrelude = R"cuda('
      sed '/^#include/d' $(SRCS)
      echo ')cuda"; }'
    } >$@""",
)

sluice_library(
    name = "cuda",
    srcs = glob(["*.cc"]) + ["prelude.cc"],
    hdrs = glob(["*.h"]),
    # This code runs when a plan is bound, and the GPU does the work.
    copts = ["-O1"],
    deps = [
        "//graph",
        "//graph/formats",
        "//ops/primitives",
        "//runtime:device",
        "@deps//:abseil",
        "@deps//:cuda_headers",
    ],
)
