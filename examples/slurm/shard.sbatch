#!/usr/bin/env bash
# One task of the array that `submit` starts. Its arguments are SHARDS FOLDER [FLAG...].
#SBATCH --job-name=rocgdb-tests
#SBATCH --gpus=1
#SBATCH --cpus-per-task=8
#SBATCH --time=30
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
shard=$SLURM_ARRAY_TASK_ID/$1 out=$2/shard-$SLURM_ARRAY_TASK_ID
shift 2

# A task that was requeued keeps its results, failures too, and runs the rest. They are in
# results.json.previous if it was cut off again before it had any more.
resume=()
! grep -qs '"not_run"' "$out"/results.json{,.previous} || resume=(--failed --keep-failures)

# Slurm ends the job as soon as this process has gone, so it must be the one that writes the reports.
exec rocgdb-tests "$@" --shard "$shard" --out "$out" "${resume[@]}"
