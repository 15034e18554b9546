#!/usr/bin/env bash
# Runs jobs of real processes. Usage: workers_test.sh MPIRUN SCENARIOS DIGITS_WORKER
set -euo pipefail

mpirun=("$(realpath "$1")" --allow-run-as-root --oversubscribe)
scenarios=$2 digits=$3
log=$TEST_TMPDIR/log folder=$TEST_TMPDIR/checkpoints
# Shared memory is all that one machine needs, and looking for network cards takes a second.
export HOME=$TEST_TMPDIR OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm
# Catch2 in each worker would write to the same files.
unset BAZEL_TEST TEST_PREMATURE_EXIT_FILE XML_OUTPUT_FILE

# logged TEXT: checks that the last job printed TEXT.
logged() {
  grep -qF -- "$1" "$log" && return
  cat "$log"
  echo "FAILED: the job did not print: $1"
  exit 1
}

# fails HOW TEXT: checks that a job which goes wrong in that way ends by itself, and says why.
fails() {
  local status=0
  timeout 60 "${mpirun[@]}" -n 2 "$scenarios" "$1" >"$log" 2>&1 || status=$?
  logged "$2"
  [[ $status -eq 1 ]]
}

"$scenarios"
"${mpirun[@]}" -n 2 "$scenarios"
"${mpirun[@]}" -n 4 "$scenarios"

fails variables "worker 1 has the variable 'Variable_1' as float32 of shape (8, 9)"
fails nodes "worker 1 has the node 'Exp'"
fails shapes "worker 0 has 'x:0' as float32 of shape (2), but worker 1 has 'x:0' as float32 of shape (3)"
fails order "worker 0 has reached 'a', but worker 1 has reached 'b'"
fails bad_index "index 99"
fails early_end "worker 1 has reached the end of its program"
fails stall "has waited 2 s"
fails unshared "BroadcastVariables"

# The worker that saves is killed, and another number of workers goes on from its checkpoint.
"${mpirun[@]}" -n 2 "$digits" "$folder" >"$log" 2>&1 &
job=$!
until grep -q 'epoch 2:' "$log"; do
  kill -0 $job
  sleep 0.01
done
pkill -KILL --oldest --parent $job
if wait $job; then
  echo "FAILED: the job did not notice that a worker was killed"
  exit 1
fi
logged "signal 9"
"$digits" "$folder" >"$log"
logged "1 workers start from $folder/model-"
logged "done"
