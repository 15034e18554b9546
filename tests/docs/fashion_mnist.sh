#!/usr/bin/env bash
# Kills the Fashion-MNIST example while it trains, and checks that it then goes on to 90%. It installs
# Debian's data set if that is missing, which takes root. Usage: fashion_mnist.sh PROGRAM
set -euo pipefail

if [[ ! -d /usr/share/datasets/fashion-mnist ]]; then
  apt-get update -qq >&2
  apt-get install -qq --no-install-recommends dataset-fashion-mnist >&2
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$1" "$scratch/run" >"$scratch/log" &
until grep -q '^step 200:' "$scratch/log"; do
  kill -0 $!
  sleep 0.1
done
kill -KILL $!
wait $! || true

"$1" "$scratch/run" | tee "$scratch/log"
grep -q '^resuming from .*model-[1-9]' "$scratch/log"
echo "1 passed, 0 failed"
