load("//tools/build:rules.bzl", "sluice_binary")

package(default_testonly = True)

# On a machine with a GPU, run it by itself with the argument '~[stand-in]'.
sluice_binary(
    name = "cuda_tests",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = ["-O0"],
    deps = [
        "//:sluice",
        "//runtime/cuda",
        "//tests/support",
        "@deps//:catch2_main",
    ],
)

sh_test(
    name = "cuda_test",
    size = "medium",
    srcs = ["//tests/runtime/cuda/stand_in:run.sh"],
    args = ["$(rootpath :cuda_tests)"],
    data = [
        ":cuda_tests",
        "//tests/runtime/cuda/stand_in:libstand_in.so",
    ],
)

sh_test(
    name = "loading_test",
    size = "small",
    srcs = ["//tests/runtime/cuda/stand_in:run.sh"],
    args = [
        "$(rootpath loading_test.sh)",
        "$(rootpath //tools:sluice)",
    ],
    data = [
        "loading_test.sh",
        "//tests/runtime/cuda/stand_in:libstand_in.so",
        "//tools:sluice",
    ],
)
