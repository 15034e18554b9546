load("//tools/build:rules.bzl", "sluice_binary", "sluice_test")

sluice_test(
    name = "reliability_test",
    size = "medium",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//:sluice",
        "//tests/support",
    ],
)

# With no arguments, a quick seeded run of each target. For more, see docs/reliability.md.
sluice_binary(
    name = "fuzz",
    testonly = True,
    srcs = glob(["fuzz*"]),
    deps = [
        "//:sluice",
        "//graph",
        "//tests/support",
        "//tests/support:sessions",
        "//tools/cli:commands",
        "@deps//:abseil",
        "@deps//:catch2",
    ],
)

sh_test(
    name = "fuzz_test",
    size = "medium",
    srcs = [":fuzz"],
)

sh_test(
    name = "command_line_test",
    size = "small",
    srcs = ["command_line_test.sh"],
    args = ["$(rootpath //tools:sluice)"],
    data = ["//tools:sluice"],
)
