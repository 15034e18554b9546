#!/usr/bin/env bash
# Starts two workers on this machine. Usage: start.sh MPIRUN PROGRAM [ARGUMENT...]
set -euo pipefail

# Shared memory is all that one machine needs, and looking for network cards takes a second.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm

# mpirun finds its helpers beside its real self, and refuses to run as root unless it is told to.
exec "$(realpath "$1")" --allow-run-as-root --oversubscribe -n 2 "${@:2}"
