"""Lets another Bazel workspace use Sluice. See docs/install.md."""

_BUILD = """
package(default_visibility = ["//visibility:public"])

exports_files(["bin/sluice"])

# Linked by path, because the libraries find theirs relative to where they are. `data` makes tests
# run again when a library has changed.
cc_library(
    name = "sluice",
    hdrs = glob(["include/**"]),
    data = ["lib/libsluice.so"],
    includes = ["include"],
    linkopts = ["-L{root}/lib", "-Wl,-rpath,{root}/lib", "-lsluice"],
)

cc_library(
    name = "tensorflow",
    hdrs = glob(["compat/include/**"]),
    data = ["compat/lib/libtensorflow.so.2"],
    includes = ["compat/include"],
    linkopts = ["-L{root}/compat/lib", "-Wl,-rpath,{root}/compat/lib", "-ltensorflow"],
)
"""

_A_DAY = 24 * 60 * 60

def _impl(ctx):
    wrapper = ctx.path(Label("//tools:bazel"))
    source = wrapper.dirname.dirname
    root = str(ctx.path("."))

    # Makes Bazel build again when the source is at another commit.
    ctx.watch_tree(source)
    ctx.report_progress("Building Sluice, which takes minutes the first time")

    # A sandbox with a /tmp of its own would hide the compiler if the user's cache folder is there.
    flags = ["--symlink_prefix=/", "--noincompatible_sandbox_hermetic_tmp"]
    result = ctx.execute(
        [wrapper, "--batch", "--output_base=" + root + "/build", "run"] + flags + ["//tools:install", "--", root],
        working_directory = str(source),
        timeout = _A_DAY,
    )
    if result.return_code != 0:
        fail("cannot build Sluice:\n" + result.stderr)
    ctx.delete("build")
    ctx.file("BUILD", _BUILD.format(root = root))

sluice_repository = repository_rule(
    _impl,
    doc = """Sluice, built by its own compiler and installed as a shared library.

    So the workspace keeps its toolchain, its flags and its versions of protobuf and Abseil, and
    all workspaces on a machine share the objects in Sluice's disk cache.""",
)
