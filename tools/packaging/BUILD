load("//tools/build:rules.bzl", "header_files")

package(default_visibility = ["//tools:__pkg__"])

exports_files([
    "install.sh",
    "package.sh",
])

header_files(
    name = "headers",
    library = "//:sluice",
)

genrule(
    name = "archive",
    srcs = glob(["files/**"]) + [
        "keep_icu_encodings.cc",
        "older_runtime.cc",
        ":headers",
        "//:LICENSE",
        "//:libsluice.so",
        "//third_party/dagre:LICENSE",
        "//third_party/licenses",
        "//tools:sluice",
        "//tools:version.h",
        "//tools/c_api:header_files",
        "//tools/c_api:libtensorflow.so.2",
        "@deps//:nm",
    ],
    outs = ["sluice.tar"],
    cmd = "$(location assemble.sh) $(location @deps//:nm) $(BINDIR) $@",
    # A hundred megabytes that take a second to make would only crowd the disk cache.
    tags = [
        "manual",
        "no-cache",
    ],
    tools = ["assemble.sh"],
)
