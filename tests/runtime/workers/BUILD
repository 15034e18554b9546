load("//tools/build:rules.bzl", "sluice_binary")

sluice_binary(
    name = "scenarios",
    testonly = True,
    srcs = ["scenarios.cc"],
    deps = [
        "//:sluice",
        "//runtime/workers",
        "//tests/support",
        "@deps//:catch2",
    ],
)

PROGRAMS = [
    "@deps//:mpirun",
    ":scenarios",
    "//examples:digits_worker",
]

sh_test(
    name = "workers_test",
    size = "medium",
    srcs = ["workers_test.sh"],
    args = ["$(rootpath %s)" % program for program in PROGRAMS],
    data = PROGRAMS,
    # Open MPI keeps memory until the process ends.
    env = {"LSAN_OPTIONS": "detect_leaks=0"},
)

# It needs root and iproute2: tools/bazel run //tests/runtime/workers:over_tcp
sh_binary(
    name = "over_tcp",
    testonly = True,
    srcs = ["over_tcp.sh"],
    args = ["$(rootpath %s)" % program for program in PROGRAMS[:2]],
    data = PROGRAMS[:2],
)
