load("//tools/build:rules.bzl", "sluice_binary")

genrule(
    name = "extract_samples",
    srcs = [
        "//:README.md",
        "//docs",
    ],
    outs = ["samples.cc"],
    cmd = "awk -f $(location extract_samples.awk) $(SRCS) > $@",
    tools = ["extract_samples.awk"],
)

sluice_binary(
    name = "samples",
    srcs = ["samples.cc"],
    deps = ["//:sluice"],
)

[
    sh_test(
        name = program.split(":")[1] + "_test",
        size = "medium",
        srcs = ["check_prints.sh"],
        args = [
            "$(rootpath %s)" % program,
            "$(rootpath %s.cc)" % program,
        ],
        data = [
            program,
            program + ".cc",
        ],
    )
    for program in [
        ":samples",
        "//examples:digits",
        "//examples:gradients",
        "//examples:devices",
        "//examples:ragged",
        "//examples:sessions",
        "//examples:variables",
    ]
]
