load("//tools/build:rules.bzl", "sluice_library")

sluice_library(
    name = "events",
    srcs = [
        "record_file.cc",
        "record_file.h",
        "summary_writer.cc",
    ],
    hdrs = ["summary_writer.h"],
    visibility = ["//:__pkg__"],
    deps = [
        "//graph",
        "//graph/formats",
        "//proto",
        "@deps//:libpng",
        "@deps//:protobuf",
    ],
)
