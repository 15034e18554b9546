load("//tools/build:rules.bzl", "sluice_binary")

package(default_visibility = ["//visibility:public"])

exports_files(["bazel"])

sluice_binary(
    name = "sluice",
    deps = ["//tools/cli:main"],
)
