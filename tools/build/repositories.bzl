"""Repositories that need no download."""

def _inline_impl(ctx):
    for path, text in ctx.attr.files.items():
        ctx.file(path, text)

_inline_repository = repository_rule(_inline_impl, attrs = {"files": attr.string_dict()})

def _forward(*rules):
    return "".join(["def %s(**kwargs):\n    native.%s(**kwargs)\n" % (r, r) for r in rules])

# buildifier: disable=unnamed-macro
def offline_rules():
    """Stands in for three rule sets that Bazel's own tools load, so it downloads nothing."""
    _inline_repository(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _forward("cc_library", "cc_toolchain", "cc_toolchain_suite"),
    })
    _inline_repository(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _forward("py_binary", "py_library", "py_test"),
    })
    _inline_repository(name = "bazel_skylib", files = {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(**kwargs):\n    pass\n",
    })

def _environment_impl(ctx):
    prefix = ctx.os.environ.get("SLUICE_PREFIX")
    if not prefix:
        fail("SLUICE_PREFIX is not set: run Bazel as tools/bazel")
    for folder in ["bin", "include", "lib", "targets"]:
        ctx.symlink(prefix + "/" + folder, folder)
    ctx.template("BUILD", ctx.attr.build_file, {"%{prefix}": prefix}, executable = False)

environment_repository = repository_rule(
    _environment_impl,
    doc = "The environment made by tools/bazel, described by a build file.",
    attrs = {"build_file": attr.label(doc = "%{prefix} in it becomes the environment's folder.")},
    environ = ["SLUICE_PREFIX"],
)
