#!/usr/bin/env bash
# The program ends cleanly when it is interrupted, or asked for too much. Usage: SLUICE
set -euo pipefail
# Without job control, a background job would ignore Ctrl-C.
set -m

sluice=$1 model=$TEST_TMPDIR/fill.pbtxt out=$TEST_TMPDIR/out
cat >"$model" <<END
node { name: "n" op: "Placeholder" attr { key: "dtype" value { type: DT_INT64 } } }
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "y" op: "Fill" input: ["n", "x"] }
END
fill=("$sluice" run "$model" --feed x=1 --fetch y)

"${fill[@]}" --feed 'n=[100000000]' --out "$out" &
until compgen -G "$out/.*.tmp" >/dev/null; do kill -0 $!; done
kill -INT $!
status=0
wait $! || status=$?
[[ $status -eq 130 && -z $(ls -A "$out") ]]

status=0
message=$("${fill[@]}" --feed 'n=[1000000000000]' 2>&1) || status=$?
[[ $status -eq 1 && $message == *"out of memory"* ]]
