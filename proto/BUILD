load("//tools/build:rules.bzl", "sluice_library")

NAMES = [
    "checkpoint",
    "config",
    "graph",
    "meta_graph",
    "tensor",
    "event",
]

HEADERS = [name + ".pb.h" for name in NAMES]

SOURCES = [name + ".pb.cc" for name in NAMES]

# The files are registered as sluice/proto/*.proto, so a program may link TensorFlow's as well.
genrule(
    name = "generate",
    srcs = [name + ".proto" for name in NAMES],
    outs = HEADERS + SOURCES,
    cmd = """
        $(location @deps//:bin/protoc) --proto_path=sluice/proto=proto --cpp_out=$(RULEDIR) $(SRCS)
        mv $(RULEDIR)/sluice/proto/* $(RULEDIR)
    """,
    tools = ["@deps//:bin/protoc"],
)

sluice_library(
    name = "proto",
    srcs = SOURCES,
    hdrs = HEADERS,
    # Parsing runs on tables inside libprotobuf, so more optimization here only slows the build.
    copts = ["-O1"],
    visibility = [
        "//graph:__subpackages__",
        "//tools/c_api:__pkg__",
    ],
    deps = ["@deps//:protobuf"],
)
