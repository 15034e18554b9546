load("//tools/build:rules.bzl", "sluice_library")

PUBLIC = [
    "collectives.h",
    "data_parallel.h",
    "workers.h",
]

# Apart from //:sluice, so that only the programs that use it need MPI.
sluice_library(
    name = "workers",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC,
    ),
    hdrs = PUBLIC,
    visibility = ["//visibility:public"],
    deps = [
        "//:sluice",
        "//graph",
        "//ops",
        "//ops/primitives",
        "@deps//:mpi",
    ],
    # Ops register themselves.
    alwayslink = True,
)
