workspace(name = "sluice")

load("//tools/build:repositories.bzl", "environment_repository", "offline_rules")

offline_rules()

environment_repository(
    name = "deps",
    build_file = "//tools/build:deps.BUILD",
)

environment_repository(
    name = "toolchain",
    build_file = "//tools/build:toolchain.BUILD",
)

register_toolchains("@toolchain//:toolchain")
