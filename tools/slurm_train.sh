#!/usr/bin/env bash
source "$(dirname "$0")/launch.sh"
[ $# -ge 4 ] || usage "PARTITION JOB CONFIG WORK_DIR"
slurm "$1" "$2" train.py "$3" --work-dir="$4" "${@:5}"
