load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//runtime/cpu:__pkg__",
    "//tests:__subpackages__",
])

HEADERS = [
    "line_functions.h",
    "loop_kernel.h",
    "move_bytes.h",
    "philox.h",
    "step.h",
]

sluice_library(
    name = "loop",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = HEADERS,
    ),
    hdrs = HEADERS,
    copts = [
        # Lets `#pragma omp simd` vectorise plain loops, with no OpenMP runtime.
        "-fopenmp-simd",
        "-fno-math-errno",
        "-fno-trapping-math",
    ],
    # Highway compiles the baseline, AVX2 and AVX-512, and picks one at run time.
    local_defines = ["'HWY_DISABLED_TARGETS=~(HWY_SSE2|HWY_AVX2|HWY_AVX3|HWY_EMU128|HWY_SCALAR)'"],
    deps = [
        "//graph",
        "//ops/primitives",
        "//runtime:device",
        "//runtime/cpu:thread_pool",
        "//runtime/scalar:formulas",
        "@deps//:highway",
        "@deps//:xbyak",
    ],
)
