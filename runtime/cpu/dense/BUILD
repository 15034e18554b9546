load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

sluice_library(
    name = "dense",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "dense_kernels.h",
            "fourier.h",
            "shares.h",
            "weight_cache.h",
        ],
    ),
    hdrs = [
        "dense_kernels.h",
        "fourier.h",
        "shares.h",
        "weight_cache.h",
    ],
    # Highway compiles the baseline, AVX2 and AVX-512, and picks one at run time.
    local_defines = ["'HWY_DISABLED_TARGETS=~(HWY_SSE2|HWY_AVX2|HWY_AVX3|HWY_EMU128|HWY_SCALAR)'"],
    deps = [
        "//graph",
        "//ops/primitives",
        "//runtime:device",
        "//runtime/cpu:thread_pool",
        "@deps//:abseil",
        "@deps//:highway",
        "@deps//:onednn",
    ],
)
