#!/bin/bash
# Run a sweep as a Slurm array of independent jobs, one GPU each:
#
#   sbatch --array=0-7 scripts/sweep.slurm experiments/sweeps/hi-bp-probability.toml runs/hi
#
# Or as one job whose tasks jax.distributed joins:
#
#   sbatch --ntasks=8 scripts/sweep.slurm experiments/sweeps/hi-bp-probability.toml runs/hi
#
# Every node must see the output folder, and hijax must be on the PATH. After a time limit or a
# failure, submit the same line again: finished chunks are kept.
#
#SBATCH --job-name=hijax-sweep
#SBATCH --ntasks=1
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --requeue

set -euo pipefail
file=${1:?give a sweep file and an output folder}
out=${2:?give a sweep file and an output folder}

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
    exec hijax sweep "$file" --out "$out" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
fi
# JAX gives each task the GPU of its local rank, so every task must see all of its node's GPUs.
exec srun --gpu-bind=none hijax sweep "$file" --out "$out" --scheduler slurm
