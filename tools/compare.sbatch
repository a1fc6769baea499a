#!/usr/bin/env bash
#SBATCH --job-name=mmdas-compare
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=16
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

# Usage: sbatch tools/compare.sbatch PLAN [options of mmdas compare]
# After a pre-emption Slurm starts this again; before the time limit it asks
# to be. Either way, finished runs are skipped and the others resume.
mmdas compare "$@" &
trap 'kill $!; wait $!; scontrol requeue "$SLURM_JOB_ID"' USR1
wait $!
