load("//tools/build:rules.bzl", "sluice_binary", "sluice_library")

package(default_visibility = ["//tests:__subpackages__"])

SOURCES = glob(["*.cc"])

exports_files(SOURCES)

sluice_library(
    name = "shared",
    hdrs = glob(["*.h"]),
    deps = ["//:sluice"],
)

[
    sluice_binary(
        name = source.removesuffix(".cc"),
        srcs = [source],
        data = ["//third_party/uci_digits:digits.csv"],
        deps = [
            ":shared",
            "//:sluice",
            "@deps//:zlib",
        ],
    )
    for source in SOURCES
]

sluice_binary(
    name = "digits_worker",
    srcs = ["workers/digits_worker.cc"],
    data = ["//third_party/uci_digits:digits.csv"],
    deps = [
        ":shared",
        "//:sluice",
        "//runtime/workers",
    ],
)

sh_binary(
    name = "digits_workers",
    srcs = ["workers/start.sh"],
    args = [
        "$(rootpath @deps//:mpirun)",
        "$(rootpath :digits_worker)",
    ],
    data = [
        ":digits_worker",
        "@deps//:mpirun",
    ],
)
