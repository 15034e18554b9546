#!/usr/bin/env bash
# Installs TensorFlow, builds its timer and writes the workloads into a cache folder, whose path it
# prints. Each is made again only when its sources change. With --peers it also installs the other
# engines that compare.py times, and writes the further workloads.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source=tools/build/environment.sh
source "$here/../build/environment.sh"

if [[ $# -gt 0 && $* != --peers ]]; then
  echo "usage: $0 [--peers]" >&2
  exit 2
fi

cache=$user_cache/sluice-bench
tensorflow=$cache/tensorflow

build_timer() {
  local toolchain
  toolchain=$(cached_environment build "$here/../../environment.yml")
  "$toolchain/bin/x86_64-conda-linux-gnu-g++" -O2 -std=c++20 "$here/c_api_timer.cc" \
    -o "$cache/c_api_timer" -isystem "$tensorflow/include" -L"$tensorflow/lib" \
    -Wl,-rpath,"$tensorflow/lib" -Wl,-rpath-link,"$tensorflow/lib" \
    -ltensorflow -ltensorflow_framework
}

write_workloads() {
  # compare.py's notes on which peer is fastest describe the old workloads.
  rm -rf "$cache/fastest"
  TF_CPP_MIN_LOG_LEVEL=2 "$tensorflow/bin/python" -B "$here/$1" "$cache/$2"
}

install_environment "$tensorflow" "$here/environment.yml"
if [[ $* == --peers ]]; then install_environment "$cache/peers" "$here/peers/environment.yml"; fi

version=$(digest "$here"/{environment.yml,c_api_timer.cc})
make_once "$cache/c_api_timer" "$version" build_timer
version=$(digest "$here"/{environment.yml,workloads.py,casefile.py})
make_once "$cache/workloads" "$version" write_workloads workloads.py workloads
if [[ $* == --peers ]]; then
  version=$(digest "$here"/{environment.yml,workloads.py,further_workloads.py,casefile.py})
  make_once "$cache/further" "$version" write_workloads further_workloads.py further
fi

echo "$cache"
