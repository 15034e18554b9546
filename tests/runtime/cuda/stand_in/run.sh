#!/usr/bin/env bash
# Runs a command with the stand-in in the place of NVIDIA's libraries:
#
#   tools/bazel build //tests/runtime/cuda/stand_in:run //tools:sluice
#   bazel-bin/tests/runtime/cuda/stand_in/run bazel-bin/tools/sluice devices
set -euo pipefail

library=$(dirname "$0")/libstand_in.so
[[ -f $library ]] || library=tests/runtime/cuda/stand_in/libstand_in.so
folder=$(mktemp -d "${TEST_TMPDIR:-/tmp}/stand_in.XXXXXX")
trap 'rm -rf "$folder"' EXIT
for name in libcuda.so.1 libnvrtc.so.13 libnvrtc-builtins.so.0.{0,1} libcublasLt.so.13 \
  libcudnn{,_graph,_ops,_cnn}.so.9; do
  ln -s "$(realpath "$library")" "$folder/$name"
done
SLUICE_CUDA_PATH=$folder SLUICE_KERNEL_CACHE=${SLUICE_KERNEL_CACHE-$folder/kernels} "$@"
