load("//tools/build:rules.bzl", "sluice_binary")

sluice_binary(
    name = "scaling",
    srcs = ["scaling.cc"],
    deps = ["//:sluice"],
)
