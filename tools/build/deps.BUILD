# The environment's libraries. The toolchain puts its lib folder on the link path.

package(default_visibility = ["//visibility:public"])

exports_files([
    "bin/protoc",
    "bin/x86_64-conda-linux-gnu-nm",
])

alias(
    name = "nm",
    actual = "bin/x86_64-conda-linux-gnu-nm",
)

# `includes` makes these system headers, so our warnings skip them.
cc_library(
    name = "include_path",
    includes = ["include"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "abseil",
    hdrs = glob(["include/absl/**"]),
    linkopts = [
        "-l:" + library.removeprefix("lib/")
        for library in glob(
            ["lib/libabsl_*.so"],
            exclude = [
                "lib/libabsl_*test*",
                "lib/libabsl_*flags*",
            ],
        )
    ],
    deps = [":include_path"],
)

# Static, so that it cannot collide with another version in a user's program.
cc_library(
    name = "protobuf",
    hdrs = glob([
        "include/google/protobuf/**",
        "include/utf8_*.h",
    ]),
    linkopts = [
        "-l:libprotobuf.a",
        "-l:libutf8_validity.a",
    ],
    deps = [":abseil"],
)

cc_library(
    name = "onednn",
    hdrs = glob([
        "include/dnnl*",
        "include/oneapi/dnnl/**",
    ]),
    linkopts = ["-ldnnl"],
    deps = [":include_path"],
)

cc_library(
    name = "highway",
    hdrs = glob(["include/hwy/**"]),
    defines = ["HWY_SHARED_DEFINE"],
    linkopts = [
        "-lhwy_contrib",
        "-lhwy",
    ],
    deps = [":include_path"],
)

cc_library(
    name = "xbyak",
    hdrs = glob(["include/xbyak/**"]),
    deps = [":include_path"],
)

cc_library(
    name = "re2",
    hdrs = glob(["include/re2/**"]),
    linkopts = ["-lre2"],
    deps = [":abseil"],
)

cc_library(
    name = "icu",
    hdrs = glob(["include/unicode/**"]),
    linkopts = ["-licuuc"],
    deps = [":include_path"],
)

cc_library(
    name = "leveldb",
    hdrs = glob(["include/leveldb/**"]),
    linkopts = ["-lleveldb"],
    deps = [":include_path"],
)

# Headers only: the libraries are opened at run time.
cc_library(
    name = "cuda_headers",
    hdrs = glob([
        "include/cudnn*.h",
        "targets/x86_64-linux/include/*.h",
        "targets/x86_64-linux/include/*.hpp",
        "targets/x86_64-linux/include/crt/*",
        "targets/x86_64-linux/include/nv/**",
    ]),
    includes = ["targets/x86_64-linux/include"],
    deps = [":include_path"],
)

cc_library(
    name = "libpng",
    hdrs = glob(["include/png*.h"]),
    linkopts = ["-lpng16"],
    deps = [":include_path"],
)

cc_library(
    name = "zlib",
    hdrs = [
        "include/zconf.h",
        "include/zlib.h",
    ],
    linkopts = ["-lz"],
    deps = [":include_path"],
)

cc_library(
    name = "mpi",
    hdrs = glob(["include/mpi*.h"]),
    linkopts = ["-lmpi"],
    deps = [":include_path"],
)

filegroup(
    name = "mpirun",
    srcs = ["bin/mpirun"],
)

cc_library(
    name = "cli11",
    hdrs = glob(["include/CLI/**"]),
    deps = [":include_path"],
)

cc_library(
    name = "catch2",
    hdrs = glob(["include/catch2/**"]),
    linkopts = ["-lCatch2"],
    deps = [":include_path"],
)

cc_library(
    name = "catch2_main",
    linkopts = ["-lCatch2Main"],
    deps = [":catch2"],
)
