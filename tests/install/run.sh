#!/usr/bin/env bash
# Uses Sluice as its users do, with the system's compiler: from the tarball, with CMake and with
# pkg-config, and from a Git URL with Bazel. It installs those tools if they are missing, which
# takes root. The CMake and Bazel files are the samples in docs/install.md.
# Usage: run.sh [CHECK...]
# shellcheck disable=SC2329  # The checks are called through `check`.
set -euo pipefail

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=tools/build/environment.sh
source "$root/tools/build/environment.sh"
environment=$(cached_environment build "$root/environment.yml")

scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
prefix=$scratch/moved
passed=0 failed=0

check() {
  set +e
  (
    set -e
    mkdir "$scratch/$1"
    cd "$scratch/$1"
    "$1"
  ) >"$scratch/log" 2>&1
  local status=$?
  set -e
  if ((status == 0)); then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "FAIL $1"
    tail -n 30 "$scratch/log"
  fi
}

# Runs a command as if the build environment and the checkout were not there. Where the kernel
# allows no private mounts, `self_contained` is the evidence that neither is used.
apart() {
  local hide=()
  if unshare --map-root-user --mount true 2>/dev/null; then
    # shellcheck disable=SC2016
    hide=(unshare --map-root-user --mount bash -c
      'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && exec "${@:3}"' - "$sluice_cache" "$root")
  fi
  "${hide[@]}" env -i PATH=/usr/bin:/bin PKG_CONFIG_PATH="$prefix/lib/pkgconfig:$prefix/compat/lib/pkgconfig" "$@"
}

# sample PAGE LANGUAGE N: the Nth block of code in that language.
sample() {
  awk -v open="\`\`\`$2" -v n="$3" '/^```$/ { inside = 0 } inside; $0 == open { inside = ++seen == n }' "$root/docs/$1"
}

copy_digits() {
  cp "$root/examples/digits.cc" main.cc
  cp "$root"/examples/*.h .
  sed -i 's|"sluice/examples/|"|' main.cc ./*.h
  mkdir third_party
  cp -r "$root/third_party/uci_digits" third_party
}

# The example fails unless it learns.
run_digits() {
  apart "$1" run | grep -F 'predicts the same'
}

unpacked() {
  env -C "$root" tools/bazel run //tools:package -- "$PWD/sluice.tar.gz"
  tar -xzf sluice.tar.gz
  mv sluice-*/ "$prefix"
  (($(du -sb "$prefix" | cut -f 1) < 120000000))
  apart "$prefix/bin/sluice" --version | grep -F "$(apart pkg-config --modversion sluice)"
}

self_contained() {
  apart ldd -r "$prefix"/{bin/sluice,lib/libsluice.so,compat/lib/libtensorflow.so} >loaded 2>&1
  grep -F "$prefix" loaded | grep libdnnl
  if grep -E "not found|undefined|$sluice_cache" loaded; then return 1; fi
  if grep -rlF -e "$root" -e "$sluice_cache" "$prefix"/{include,lib/cmake,lib/pkgconfig,compat/include}; then return 1; fi
  nm --dynamic --defined-only --just-symbols "$prefix/compat/lib/libtensorflow.so" >exported
  if grep -Ev '^(TFE?_|VERS_)' exported; then return 1; fi
}

with_cmake() {
  copy_digits
  sample install.md cmake 1 >CMakeLists.txt
  apart cmake -B build -DCMAKE_PREFIX_PATH="$prefix"
  apart cmake --build build
  run_digits build/app
}

with_pkg_config() {
  copy_digits
  sample install.md sh 2 >build.sh
  apart bash build.sh
  run_digits ./app
}

# The program has the system's protobuf and Abseil, which are older than ours.
beside_other_libraries() {
  cp "$root/tests/install/neighbours.cc" .
  # shellcheck disable=SC2046
  apart g++ neighbours.cc -o app $(apart pkg-config --cflags --libs sluice protobuf absl_strings)
  apart ./app
}

c_sample() {
  sample c_api.md c 1 >main.c
  sample c_api.md sh 1 >build.sh
  apart bash build.sh
  [[ $(apart ./app) == "$(sed -n 's|.*// prints ||p' main.c)" ]]
}

# The benchmarks' timer, compiled against TensorFlow's own headers, runs each workload.
c_api_timer() {
  local bench flags
  bench=$("$root/tools/bench/setup.sh")
  cp "$root/tools/bench/c_api_timer.cc" .
  # shellcheck disable=SC2046
  apart g++ -std=c++20 c_api_timer.cc -o timer -isystem "$bench/tensorflow/include" $(apart pkg-config --libs tensorflow)
  PYTHONPATH=$root/tools/bench "$bench/tensorflow/bin/python" -B - "$bench/workloads" >cases <<'END'
import casefile, pathlib, sys
for case in casefile.find_cases([pathlib.Path(sys.argv[1])]): print(*case.flags())
END
  (($(wc -l <cases) >= 12))
  while read -ra flags; do
    apart ./timer "${flags[@]}" --seconds 0 | grep median_us
  done <cases
}

# The tutorial's second program, and then the commands that use its files.
tutorial() {
  sample tutorial.md cpp 2 >main.cc
  sample tutorial.md sh 2 >steps.sh
  sample tutorial.md sh 3 >>steps.sh
  apart env PATH="$prefix/bin:/usr/bin:/bin" bash -e steps.sh
  [[ -s line.html && -s line.pb ]]
}

# The repository holds the files as they are now, so their objects are in the disk cache.
from_git_url() {
  mkdir origin
  (cd "$root" && git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read) | tar -x -C origin
  git -C origin init --quiet
  git -C origin add --all
  git -C origin -c user.name=test -c user.email=test@example.com commit --quiet --message=test
  mkdir workspace
  cd workspace
  copy_digits
  sample install.md python 1 |
    sed "s|\"URL\"|\"file://$PWD/../origin\"|; s|COMMIT|$(git -C ../origin rev-parse HEAD)|" >WORKSPACE
  # Only so that Bazel itself downloads nothing.
  printf '%s\n' 'load("@sluice_source//tools/build:repositories.bzl", "offline_rules")' 'offline_rules()' >>WORKSPACE
  sample install.md python 2 >BUILD
  JAVA_HOME=$environment/lib/jvm CC=/usr/bin/gcc "$environment/bin/bazel-real" --batch --output_user_root="$environment/share/bazel" \
    --output_base="$PWD/../output" build --noenable_bzlmod //:app
  run_digits bazel-bin/app
}

packages=(g++ cmake make pkg-config libprotobuf-dev libabsl-dev)
if ! type g++ cmake make pkg-config &>/dev/null || ! pkg-config --exists protobuf absl_strings; then
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >&2
fi

if [[ $# -eq 0 ]]; then
  set -- self_contained with_cmake with_pkg_config beside_other_libraries c_sample c_api_timer \
    tutorial from_git_url
fi
for name in unpacked "$@"; do
  check "$name"
done
echo "$passed passed, $failed failed"
((failed == 0))
