#!/usr/bin/env bash
# Copies the tarball of an installation, which Bazel passes, and prints the copy's path.
set -euo pipefail

if [[ $# -gt 2 || ${2:-} == -* ]]; then
  echo "usage: tools/bazel run //tools:package -- [FOLDER or FILE.tar.gz]" >&2
  exit 2
fi
tarball=$(realpath "$1") copy=${2:-.}
cd "${BUILD_WORKING_DIRECTORY:-.}"
if [[ $copy != *.tar.gz && $copy != *.tgz ]]; then copy+=/$(basename "$1"); fi
install -D -m 644 "$tarball" "$copy"
realpath "$copy"
