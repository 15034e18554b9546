load("//tools/build:rules.bzl", "sluice_test")

sluice_test(
    name = "c_api_test",
    srcs = [
        "c_api_test.cc",
        "//tools/c_api:libtensorflow.so.2",
    ],
    deps = ["//tools/c_api:headers"],
)
