"""The C++ rules that every BUILD file uses.

They turn warnings into errors, and give each header the include path "sluice/" + its path in the
repository. Other arguments are those of the native rules.
"""

_WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Werror",
    # Options are passed as designated initializers, which leave most fields out.
    "-Wno-missing-field-initializers",
]

# Tests take longer to optimize than that would save.
_TEST_FLAGS = ["-Og", "-Wno-maybe-uninitialized"]

def _header_paths():
    return {
        "include_prefix": ("sluice/" + native.package_name()).rstrip("/"),
        "strip_include_prefix": "/" + native.package_name(),
    }

def _private_headers(name, srcs, testonly):
    """Returns the deps that give the headers among srcs their "sluice/" path."""
    headers = [src for src in srcs if src.endswith((".h", ".inc"))]
    if not headers:
        return []
    native.cc_library(
        name = name + "_private_headers",
        hdrs = headers,
        testonly = testonly,
        visibility = ["//visibility:private"],
        **_header_paths()
    )
    return [name + "_private_headers"]

def sluice_library(name, srcs = [], hdrs = [], textual_hdrs = [], deps = [], copts = [], **kwargs):
    """A static library. Set alwayslink where static objects register something."""
    native.cc_library(
        name = name,
        srcs = srcs,
        # Bazel applies include_prefix to hdrs only.
        hdrs = hdrs + textual_hdrs,
        deps = deps + _private_headers(name, srcs, kwargs.get("testonly")),
        copts = _WARNINGS + copts,
        linkstatic = True,
        **(_header_paths() | kwargs)
    )

def sluice_binary(name, srcs = [], deps = [], copts = [], **kwargs):
    """A program."""
    native.cc_binary(
        name = name,
        srcs = srcs,
        deps = deps + _private_headers(name, srcs, kwargs.get("testonly")),
        copts = _WARNINGS + (_TEST_FLAGS if kwargs.get("testonly") else []) + copts,
        **kwargs
    )

def sluice_test(name, srcs = [], deps = [], copts = [], size = "small", **kwargs):
    """A Catch2 test, which gets its main function from Catch2."""
    main = "@deps//:catch2_main"
    native.cc_test(
        name = name,
        srcs = srcs,
        deps = [dep for dep in deps if dep != main] + [main] + _private_headers(name, srcs, True),
        copts = _WARNINGS + _TEST_FLAGS + copts,
        linkstatic = True,
        size = size,
        **kwargs
    )

def sluice_shared_library(name, deps, version_script, **kwargs):
    """A shared library of all the code under deps, which exports what version_script lists."""
    native.cc_binary(
        name = name,
        additional_linker_inputs = [version_script],
        linkopts = [
            "-Wl,--version-script=$(location %s)" % version_script,
            "-Wl,--exclude-libs,libprotobuf.a:libutf8_validity.a",
            "-Wl,--no-undefined",
            "-Wl,-Bsymbolic-functions",
            "-Wl,-soname," + name,
        ],
        linkshared = True,
        deps = deps,
        **kwargs
    )

def _headers_of_impl(ctx):
    return [CcInfo(compilation_context = ctx.attr.library[CcInfo].compilation_context)]

headers_of = rule(
    _headers_of_impl,
    doc = "A library's headers without its code, for targets that link its shared form.",
    attrs = {"library": attr.label(mandatory = True, providers = [CcInfo])},
)

def _header_files_impl(ctx):
    headers = ctx.attr.library[CcInfo].compilation_context.headers.to_list()
    return [DefaultInfo(files = depset([h for h in headers if h.is_source and not h.owner.workspace_name]))]

header_files = rule(
    _header_files_impl,
    doc = "The headers in this repository that a library and its dependencies have.",
    attrs = {"library": attr.label(mandatory = True, providers = [CcInfo])},
)
