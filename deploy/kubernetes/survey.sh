#!/bin/sh
# Compares the latest snapshots that the pods of snapshots.yaml have logged. Options go to
# `whycuda fleet`, as in `survey.sh --format html -o fleet.html`.
set -eu

names='jsonpath={.items[*].metadata.name}'
nodes=$(kubectl get nodes --selector nvidia.com/gpu.present=true --output "$names")
pods=$(kubectl get pods --selector app.kubernetes.io/name=whycuda --output "$names")

# The container runtime stores a line in pieces of 16 KB, and --tail counts those pieces, so the
# last line is taken here. A node that has logged nothing of late is listed as unreadable.
for pod in $pods; do
    kubectl logs --since=15m "$pod" | tail -n 1
    echo # ends a line that was still being written
done | "${WHYCUDA:-whycuda}" fleet --nodes "${nodes:?no node has the label of a GPU node}" "$@"
