load("//tools/build:rules.bzl", "sluice_binary")

package(default_visibility = ["//tests:__subpackages__"])

SOURCES = glob(["*.cc"])

exports_files(SOURCES)

[
    sluice_binary(
        name = source.removesuffix(".cc"),
        srcs = [source],
        deps = ["//:sluice"],
    )
    for source in SOURCES
]
