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

sluice_binary(
    name = "own_gradients",
    srcs = ["own_gradients.cc"],
    deps = ["//:sluice"],
)

sluice_binary(
    name = "workers_timer",
    srcs = ["workers_timer.cc"],
    deps = [
        "//:sluice",
        "//runtime/workers",
    ],
)
