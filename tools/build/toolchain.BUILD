# The environment's GCC. It is spelled out because Bazel's own detection takes the linker and the
# archiver from the host, which may have other versions or none.

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

PREFIX = "%{prefix}"

TRIPLE = "x86_64-conda-linux-gnu"

TOOLS = [
    "ar",
    "cpp",
    "dwp",
    "gcc",
    "gcov",
    "ld",
    "nm",
    "objcopy",
    "objdump",
    "strip",
]

cc_toolchain_config(
    name = "config",
    abi_libc_version = "glibc",
    abi_version = "gcc",
    compile_flags = [
        "-fno-semantic-interposition",
        "-fvisibility-inlines-hidden",
        "-ffunction-sections",
        "-fdata-sections",
    ],
    compiler = "gcc",
    coverage_compile_flags = ["--coverage"],
    coverage_link_flags = ["--coverage"],
    cpu = "k8",
    cxx_builtin_include_directories = [
        PREFIX + "/lib/gcc",
        PREFIX + "/" + TRIPLE,
    ],
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-g"],
    host_system_name = TRIPLE,
    link_flags = [
        "-L" + PREFIX + "/lib",
        "-Wl,-rpath," + PREFIX + "/lib",
        # This linker looks for the dependencies of a library under its sysroot otherwise.
        "-Wl,-rpath-link," + PREFIX + "/lib",
        # Abseil alone is some ninety libraries, and each one loaded slows the start of a process.
        "-Wl,--as-needed",
        "-Wl,--gc-sections",
        "-Wl,-z,relro,-z,now",
    ],
    link_libs = [
        "-lstdc++",
        "-lm",
    ],
    opt_compile_flags = ["-O2"],
    supports_start_end_lib = False,
    target_libc = "glibc",
    target_system_name = TRIPLE,
    # The rule insists on an entry for llvm-cov, which is not used with GCC.
    tool_paths = {"llvm-cov": "/bin/false"} | {
        tool: "%s/bin/%s-%s" % (PREFIX, TRIPLE, tool)
        for tool in TOOLS
    },
    toolchain_identifier = "conda-forge-gcc",
    unfiltered_compile_flags = [
        "-fno-canonical-system-headers",
        # The headers of Abseil and Protocol Buffers must match their release-mode libraries.
        "-DNDEBUG",
    ],
)

filegroup(name = "nothing")

cc_toolchain(
    name = "gcc",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    supports_param_files = True,
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
