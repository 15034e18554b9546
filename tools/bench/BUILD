load("//tools/build:rules.bzl", "sluice_binary")

sluice_binary(
    name = "scaling",
    srcs = ["scaling.cc"],
    deps = ["//:sluice"],
)

# For ragged.py.
sluice_binary(
    name = "ragged_timer",
    srcs = ["ragged_timer.cc"],
    deps = ["//:sluice"],
)
