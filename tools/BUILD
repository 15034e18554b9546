load("//tools/build:rules.bzl", "sluice_binary", "sluice_library")

package(default_visibility = ["//visibility:public"])

exports_files(["bazel"])

sluice_binary(
    name = "sluice",
    deps = [
        "//tools/cli:main",
    ],
)

sluice_library(
    name = "version",
    hdrs = ["version.h"],
)

exports_files(["version.h"])

genrule(
    name = "tarball",
    srcs = ["//tools/packaging:sluice.tar"],
    outs = ["sluice-linux-x86_64.tar.gz"],
    cmd = "gzip --no-name --fast <$< >$@",
    tags = [
        "manual",
        "no-cache",
    ],
)

# tools/bazel run //tools:install -- PREFIX
sh_binary(
    name = "install",
    srcs = ["//tools/packaging:install.sh"],
    args = ["$(rootpath //tools/packaging:sluice.tar)"],
    data = ["//tools/packaging:sluice.tar"],
    tags = ["manual"],
)

# Building this leaves the tarball in bazel-bin/tools, and running it makes a copy.
sh_binary(
    name = "package",
    srcs = ["//tools/packaging:package.sh"],
    args = ["$(rootpath :tarball)"],
    data = [":tarball"],
    tags = ["manual"],
)
