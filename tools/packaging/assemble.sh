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

# overwrite FILE OLD NEW
# Replaces one of the loader's strings with one that is no longer, so nothing in the file moves.
overwrite() {
  local offset
  offset=$(LC_ALL=C grep -aboF -m 1 -- "$2" "$1" | sed -n '1s/:.*//p')
  ((${#3} <= ${#2}))
  { printf %s "$3" && head -c $((${#2} - ${#3})) /dev/zero; } |
    dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
}

# The compiler always puts the environment's folder in the search path.
search_only_bundle() {
  local path
  path=$(dynamic_entries 'RPATH|RUNPATH' "$1")
  [[ $path == */* && $path != \$ORIGIN* ]] || return 0
  overwrite "$1" "$path" "\$ORIGIN/$(realpath --relative-to="$(dirname "$1")" "$tree/lib/sluice")"
}

# A process can have only one C++ library, so it must be the system's, which may be older than the
# environment's. The loader insists on the newer symbol versions, so each binary is made to need a
# small library that has those, and that itself needs the system's.
older_runtime=libcxxshim.so
add_older_runtime() {
  local version
  local -A symbols=(
    [GLIBCXX_3.4.31]='global: *_M_replace_cold*;'
    [GLIBCXX_3.4.32]='global: _ZSt21ios_base_library_initv;'
    [CXXABI_1.3.15]='global: __cxa_call_terminate; local: *;'
  )
  for version in $("$tool-nm" --dynamic "$environment/lib/libstdc++.so.6" | awk '$2 == "A" { print $3 }'); do
    echo "$version { ${symbols[$version]:-} };"
  done >"$scratch/versions"
  "$tool-g++" -std=c++20 -O2 -fPIC -shared -s tools/packaging/older_runtime.cc -Wl,-soname,$older_runtime \
    -Wl,--version-script="$scratch/versions" -o "$tree/lib/sluice/$older_runtime"
  search_only_bundle "$tree/lib/sluice/$older_runtime"
}

# Of ICU's 33 MB of data, the string ops read only the tables of encodings.
add_icu_data() {
  local library symbol data=$scratch/encodings
  library=$(dynamic_entries SONAME "$environment/lib/libicudata.so")
  symbol=icudt${library##*.}_dat
  "$tool-g++" -std=c++20 tools/packaging/keep_icu_encodings.cc -o "$scratch/keep"
  "$tool-objcopy" -O binary --only-section=.rodata "$environment/lib/$library" "$scratch/all"
  "$scratch/keep" <"$scratch/all" >"$data"
  printf '.section .rodata\n.balign 16\n.globl %s\n%s: .incbin "%s"\n' "$symbol" "$symbol" "$data" |
    "$tool-gcc" -x assembler - -shared -nostdlib -Wl,-z,noexecstack,-soname,"$library" \
      -o "$tree/lib/sluice/$library"
  search_only_bundle "$tree/lib/sluice/$library"
}

require_licence() {
  local package
  package=$(grep -lF "\"lib/$1\"" "$environment"/conda-meta/*.json)
  package=$(basename "${package%-*-*}")
  [[ ! -d $licenses/$package ]] || return 0
  echo "$1 is to be installed, so third_party/licenses/$package must hold its licence" >&2
  return 1
}

# add_binary FILE PLACE
# The environment's libraries that it needs go into lib/sluice.
add_binary() {
  local file=$tree/$2 name
  mkdir -p "$(dirname "$file")"
  "$tool-strip" --strip-unneeded -o "$file" "$1"
  chmod 755 "$file"
  search_only_bundle "$file"
  for name in $(dynamic_entries NEEDED "$file"); do
    if [[ $name == libstdc++.* ]]; then
      overwrite "$file" "$name" $older_runtime
    elif [[ $name != libgcc_s.* && -e $environment/lib/$name && ! -e $tree/lib/sluice/$name ]]; then
      require_licence "$name"
      add_binary "$environment/lib/$name" "lib/sluice/$name"
    fi
  done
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
"${copy[@]}" tools/packaging/files/. "$tree"
find "$tree" \( -name '*.pc' -o -name '*.cmake' \) -exec sed -i "s/@VERSION@/$version/" {} +
add_headers
add_older_runtime
add_icu_data
add_binary "$built/tools/sluice" bin/sluice
add_binary "$built/libsluice.so" lib/libsluice.so
add_binary "$built/tools/c_api/libtensorflow.so.2" compat/lib/libtensorflow.so.2
for name in libtensorflow.so libtensorflow_framework.so{,.2}; do
  ln -s libtensorflow.so.2 "$tree/compat/lib/$name"
done
tar --create --file "$output" --directory "$scratch" --sort=name --owner=0 --group=0 "sluice-$version"
