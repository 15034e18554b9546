#!/usr/bin/env bash
# What the command line does with each part of CUDA missing or unfit. It runs under the stand-in.
set -euo pipefail
sluice=$1
scratch=${TEST_TMPDIR:?}
export SLUICE_KERNEL_CACHE=$scratch/cache STAND_IN_NVRTC=0

cat >"$scratch/model.pbtxt" <<'EOF'
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Neg" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
EOF
run=("$sluice" run "$scratch/model.pbtxt" --feed 'x=[1,2]' --fetch y)

# expect STATUS TEXT COMMAND...
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] && return
  echo "${*:3}: expected status $1 and '$2', got $status and: $output"
  exit 1
}

expect 0 'GPU:1  Stand-in, 8192 MiB, sm_80' "$sluice" devices
expect 0 'y (Neg): GPU:0, default' "${run[@]}" --device gpu --log-placement
expect 0 'y (Neg): GPU:1, default' "${run[@]}" --device gpu:1 --log-placement
expect 2 'tpu' "${run[@]}" --device tpu

expect 0 CUDA_ERROR_NO_DEVICE env CUDA_VISIBLE_DEVICES= "$sluice" devices
expect 1 CUDA_ERROR_NO_DEVICE env CUDA_VISIBLE_DEVICES= "${run[@]}" --device gpu
expect 0 'y = [-1 -2]' env CUDA_VISIBLE_DEVICES= "${run[@]}"
expect 1 'for CUDA 12.4, and Sluice needs 13.0' env STAND_IN_DRIVER=12040 "${run[@]}" --device gpu
expect 0 'cannot be used: NVRTC cannot compile for sm_60' env STAND_IN_MAJOR=6 "$sluice" devices
expect 0 'y (Neg): GPU:1' env STAND_IN_MAJOR=6 "${run[@]}" --device gpu --log-placement
expect 0 'without cuDNN: the one found is for CUDA 12' env STAND_IN_CUDNN_CUDA=12080 "$sluice" devices

# A kernel in the cache is not compiled again, which here would fail; a damaged one is.
rm -r "$SLUICE_KERNEL_CACHE"
expect 1 'could not compile' env STAND_IN_BROKEN=1 "${run[@]}" --device gpu
expect 0 'y = [-1 -2]' "${run[@]}" --device gpu
expect 0 'y = [-1 -2]' env STAND_IN_BROKEN=1 "${run[@]}" --device gpu
truncate --size -100 "$SLUICE_KERNEL_CACHE"/*
expect 1 'could not compile' env STAND_IN_BROKEN=1 "${run[@]}" --device gpu
expect 0 'y = [-1 -2]' env SLUICE_KERNEL_CACHE="$scratch/model.pbtxt/none" "${run[@]}" --device gpu
