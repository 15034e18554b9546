#!/usr/bin/env bash
# Runs the scenarios on two workers in network namespaces of their own, which only a virtual cable
# joins, and checks that the gradients went through it. Usage: over_tcp.sh MPIRUN SCENARIOS
set -euo pipefail

mpirun=$(realpath "$1") scenarios=$(realpath "$2")
spaces=("sluice-$$-0" "sluice-$$-1")
scratch=$(mktemp -d)
trap 'ip netns delete "${spaces[0]}"; ip netns delete "${spaces[1]}"; rm -rf "$scratch"' EXIT

for i in 0 1; do ip netns add "${spaces[i]}"; done
ip link add cable netns "${spaces[0]}" type veth peer cable netns "${spaces[1]}"
for i in 0 1; do
  ip -n "${spaces[i]}" address add "192.0.2.$((i + 1))/24" dev cable
  ip -n "${spaces[i]}" link set cable up
  ip -n "${spaces[i]}" link set lo up
done

# mpirun calls this in the place of ssh, with a host and a command. The second host gets its own name.
cat >"$scratch/enter" <<END
#!/bin/sh
shift
exec ip netns exec ${spaces[1]} unshare --uts sh -c "hostname second; \$*"
END
chmod +x "$scratch/enter"

ip netns exec "${spaces[0]}" "$mpirun" --allow-run-as-root --host 192.0.2.1,192.0.2.2 -n 2 \
  --prefix "${mpirun%/bin/*}" --bind-to none --prtemca plm_ssh_agent "$scratch/enter" \
  --mca pml ob1 --mca btl tcp,self "$scenarios"

sent=$(ip netns exec "${spaces[0]}" cat /sys/class/net/cable/statistics/tx_bytes)
echo "$sent bytes went through the cable"
((sent > 10000000))
