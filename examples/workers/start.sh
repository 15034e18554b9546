#!/usr/bin/env bash
# Starts two workers on this machine. Usage: start.sh MPIRUN PROGRAM [ARGUMENT...]
set -euo pipefail

# mpirun finds its helpers beside its real self, and refuses to run as root unless it is told to.
exec "$(realpath "$1")" --allow-run-as-root --oversubscribe -n 2 "${@:2}"
