#!/usr/bin/env bash
# Runs a program in a new folder, and checks that it prints, in order, the text of each
# "// prints TEXT" comment in its source. Usage: check_prints.sh PROGRAM SOURCE
set -euo pipefail

program=$(realpath "$1")
mapfile -t promises < <(sed -n 's|.*// prints ||p' "$2")
[[ ${#promises[@]} -gt 0 ]]
TMPDIR=$(mktemp -d -p "$TEST_TMPDIR")
export TMPDIR
# The examples find their data here.
ln -s "$PWD/third_party" "$TMPDIR"
cd "$TMPDIR"
output=$("$program")
echo "$output"
for promise in "${promises[@]}"; do
  if [[ $output != *"$promise"* ]]; then
    echo "FAILED: missing or out of order: $promise"
    exit 1
  fi
  output=${output#*"$promise"}
done
