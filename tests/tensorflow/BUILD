load("//tools/build:rules.bzl", "sluice_binary")

# For formats_test.py.
sluice_binary(
    name = "write_graphs",
    testonly = True,
    srcs = ["write_graphs.cc"],
    deps = ["//:sluice"],
)
