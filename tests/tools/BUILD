load("//tools/build:rules.bzl", "headers_of", "sluice_test")

sh_test(
    name = "bazel_wrapper_test",
    size = "small",
    srcs = ["bazel_wrapper_test.sh"],
    data = [
        "//tools:bazel",
        "//tools/build:environment.sh",
    ],
)

sh_test(
    name = "exported_symbols_test",
    size = "small",
    srcs = ["exported_symbols_test.sh"],
    args = [
        "$(rootpath @deps//:nm)",
        "$(rootpath //:libsluice.so)",
    ],
    data = [
        "//:libsluice.so",
        "@deps//:nm",
    ],
)

headers_of(
    name = "sluice_headers",
    library = "//:sluice",
)

sluice_test(
    name = "shared_library_test",
    srcs = [
        "shared_library_test.cc",
        "//:libsluice.so",
    ],
    deps = [":sluice_headers"],
)
