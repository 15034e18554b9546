load("//tools/build:rules.bzl", "sluice_binary")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

genrule(
    name = "host_prelude",
    srcs = [
        "entry.h",
        "host.cuh",
    ],
    outs = ["host_prelude.cc"],
    cmd = """{
      echo 'namespace stand_in { extern const char* const kCompiler = "$(CC)";'
      echo 'extern const char* const kHostPrelude = R"cuda('
      cat $(SRCS)
      echo ')cuda"; }'
    } >$@""",
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

# The driver, NVRTC, cuBLASLt and cuDNN in one; `run` gives it their names.
sluice_binary(
    name = "libstand_in.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["host_prelude.cc"],
    # The sanitizers cannot follow its changes of stack.
    copts = ["-fno-sanitize=all"],
    linkshared = True,
    deps = [
        "//tests/support:scratch_folder",
        "@deps//:cuda_headers",
    ],
)

sh_binary(
    name = "run",
    srcs = ["run.sh"],
    data = ["libstand_in.so"],
)

exports_files(["run.sh"])
