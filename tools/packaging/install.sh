#!/usr/bin/env bash
# Unpacks an installation into a folder. Bazel passes the archive.
set -euo pipefail

if [[ $# -ne 2 || -z $2 || $2 == -* ]]; then
  echo "usage: tools/bazel run //tools:install -- PREFIX" >&2
  exit 2
fi
archive=$(realpath "$1") prefix=$2
cd "${BUILD_WORKING_DIRECTORY:-.}"
mkdir -p "$prefix"
# Files get the present time, so that what was built on an older installation is built again.
tar --extract --file "$archive" --directory "$prefix" --strip-components=1 --touch \
  --no-same-owner --no-overwrite-dir --keep-directory-symlink
echo "Installed Sluice in $(realpath "$prefix")"
