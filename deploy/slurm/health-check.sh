#!/bin/sh
# Drains a node whose own GPU or driver is at fault. Nothing else drains it: no warning, no Python
# package, and no failure of the check itself. In slurm.conf:
#
#   HealthCheckProgram=/usr/local/sbin/health-check.sh
#   HealthCheckInterval=300
set -u

# The errors that stop every job on the node. no-nvidia-gpu is not one: Slurm's "gpu" may be
# another maker's.
faults='gpu-fault|fabric-manager-down|container-lost-gpu'
faults="$faults|driver-(missing|not-loaded|incomplete|unfit-for-gpu|version-mismatch|uvm-broken)"
faults="$faults|driver-(stub-loaded|compat-misused)"

PATH=${PATH:-/usr/bin:/bin}:/usr/local/bin
whycuda=${WHYCUDA:-whycuda}
node=${SLURMD_NODENAME:-$(hostname -s)}

# slurmd runs this on every node, and one that Slurm knows to have no GPU is not broken.
case $(sinfo --noheader --nodes="$node" --format=%G) in
*gpu*) ;;
*) exit 0 ;;
esac

# slurmd also runs this as it starts, when the driver and Fabric Manager may be yet to come up.
case $(systemctl is-system-running 2>/dev/null) in
initializing | starting | stopping) exit 0 ;;
esac

# The node alone is examined: with no Python, and with none of the caller's libraries or choice of
# GPUs. There is no probe, which would take a GPU from a running job in exclusive mode.
report=$(env -u LD_LIBRARY_PATH -u LD_PRELOAD -u CUDA_VISIBLE_DEVICES WHYCUDA_PYTHON=/nonexistent \
    "$whycuda" check --no-probe --color=never "$@")
status=$?
if [ "$status" -gt 1 ]; then
    echo "whycuda could not check $node (status $status)" >&2
    exit 0
fi

reason=$(printf '%s\n' "$report" | grep -E -m 1 "^error\[($faults)\]") || exit 0
echo "$reason" >&2
# A reason that someone else gave stays.
case $(sinfo --noheader --nodes="$node" --format=%E | head -n 1) in
none | whycuda:*) scontrol update NodeName="$node" State=DRAIN Reason="whycuda: $reason" ;;
esac
exit 1
