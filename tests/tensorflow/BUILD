load("//tools/build:rules.bzl", "sluice_binary")

# For tensorboard_test.py.
sluice_binary(
    name = "write_events",
    testonly = True,
    srcs = ["write_events.cc"],
    deps = ["//:sluice"],
)

# For formats_test.py.
sluice_binary(
    name = "write_graphs",
    testonly = True,
    srcs = ["write_graphs.cc"],
    deps = ["//:sluice"],
)

# For saving_test.py.
sluice_binary(
    name = "write_models",
    testonly = True,
    srcs = ["write_models.cc"],
    deps = ["//:sluice"],
)

# For ragged_test.py.
sluice_binary(
    name = "write_ragged",
    testonly = True,
    srcs = ["write_ragged.cc"],
    deps = ["//:sluice"],
)
