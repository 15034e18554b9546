#!/usr/bin/env bash
# Lays out an installation, and writes it as a tar file whose one folder is sluice-VERSION.
# Bazel runs it among the sources. Usage: assemble.sh NM BAZEL_BIN OUTPUT
set -euo pipefail
shopt -s inherit_errexit

environment=$(dirname "$(dirname "$(readlink -f "$1")")")
tool=$environment/bin/x86_64-conda-linux-gnu
built=$2 output=$3

version=$(sed -n 's/.*kVersion = "\(.*\)";/\1/p' tools/version.h)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/sluice-$version
licenses=$tree/share/licenses/sluice
umask 022

# dynamic_entries TAG FILE
dynamic_entries() {
  LC_ALL=C "$tool-readelf" --dynamic "$2" | sed -En "s/.*\(($1)\).*\[(.*)\]$/\2/p"
}

# Copies the environment's libraries that FILE needs into lib/sluice. The C and C++ runtimes are
# left to the system, since a process can have only one of each.
bundle_dependencies() {
  local name package
  for name in $(dynamic_entries NEEDED "$1"); do
    [[ $name != libstdc++.* && $name != libgcc_s.* ]] || continue
    [[ -e $environment/lib/$name && ! -e $tree/lib/sluice/$name ]] || continue
    package=$(grep -lF "\"lib/$name\"" "$environment"/conda-meta/*.json)
    package=$(basename "${package%-*-*}")
    if [[ ! -d $licenses/$package ]]; then
      echo "$name is to be installed, so third_party/licenses/$package must hold its licence" >&2
      exit 1
    fi
    "$tool-strip" --strip-unneeded -o "$tree/lib/sluice/$name" "$environment/lib/$name"
    bundle_dependencies "$environment/lib/$name"
  done
}

# add_binary FILE PLACE
# The compiler always puts the environment's folder in the search path. A relative one is shorter,
# so it is written over that, and nothing in the file moves.
add_binary() {
  local file=$tree/$2 old new offset
  mkdir -p "$(dirname "$file")"
  "$tool-strip" --strip-unneeded -o "$file" "$1"
  chmod 755 "$file"
  old=$(dynamic_entries 'RPATH|RUNPATH' "$file")
  new=\$ORIGIN/$(realpath --relative-to="$(dirname "$file")" "$tree/lib/sluice")
  offset=$(LC_ALL=C grep -aboF -m 1 -- "$old" "$file" | sed -n '1s/:.*//p')
  ((${#new} <= ${#old}))
  { printf %s "$new" && head -c $((${#old} - ${#new})) /dev/zero; } |
    dd of="$file" bs=1 seek="$offset" conv=notrunc status=none
  bundle_dependencies "$file"
}

# Only the headers that sluice.h includes are public.
add_headers() {
  local header
  mkdir "$scratch/include"
  ln -s "$PWD" "$scratch/include/sluice"
  for header in $(cd "$scratch/include" && "$tool-g++" -std=c++20 -I. -MM -xc++ sluice/sluice.h); do
    if [[ $header == *.h ]]; then install -D -m 644 "$scratch/include/$header" "$tree/include/$header"; fi
  done
}

mkdir -p "$tree/lib/sluice" "$tree/compat" "$licenses/dagre"
copy=(cp --recursive --dereference --no-preserve=mode)
"${copy[@]}" LICENSE third_party/licenses/*/ "$licenses"
"${copy[@]}" third_party/dagre/LICENSE "$licenses/dagre"
"${copy[@]}" tools/c_api/include "$tree/compat"
"${copy[@]}" tools/install/files/. "$tree"
find "$tree" \( -name '*.pc' -o -name '*.cmake' \) -exec sed -i "s/@VERSION@/$version/" {} +
add_headers
add_binary "$built/tools/sluice" bin/sluice
add_binary "$built/libsluice.so" lib/libsluice.so
add_binary "$built/tools/c_api/libtensorflow.so.2" compat/lib/libtensorflow.so.2
for name in libtensorflow.so libtensorflow_framework.so{,.2}; do
  ln -s libtensorflow.so.2 "$tree/compat/lib/$name"
done
tar --create --file "$output" --directory "$scratch" --sort=name --owner=0 --group=0 "sluice-$version"
