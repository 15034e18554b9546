load("//tools/build:rules.bzl", "sluice_library")

package(default_visibility = [
    "//:__pkg__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

sluice_library(
    name = "profile",
    srcs = [
        "profile.cc",
        "text.cc",
        "text.h",
    ],
    hdrs = ["profile.h"],
    deps = [
        "//graph",
        "//graph/formats",
        "@deps//:protobuf",
    ],
)

sluice_library(
    name = "view",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "draw.h",
            "profile.*",
            "text.*",
        ],
    ) + ["page.inc"],
    hdrs = ["draw.h"],
    deps = [
        ":profile",
        "//graph",
        "//graph/formats",
        "@deps//:abseil",
    ],
)

# In the order that assemble.sh takes them. The scripts share one scope, and main.js starts the page.
PAGE = [
    "page/page.html",
    "page/page.css",
    "//third_party/dagre:LICENSE",
    "//third_party/dagre:dagre.min.js",
    "page/model.js",
    "page/captions.js",
    "page/layout.js",
    "page/colouring.js",
    "page/scene.js",
    "page/viewport.js",
    "page/panel.js",
    "page/main.js",
]

genrule(
    name = "assemble_page",
    srcs = PAGE,
    outs = ["page.inc"],
    cmd = "$(location page/assemble.sh) $(SRCS) > $@",
    tools = ["page/assemble.sh"],
    visibility = ["//visibility:private"],
)
