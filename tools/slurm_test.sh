#!/usr/bin/env bash
source "$(dirname "$0")/launch.sh"
[ $# -ge 4 ] || usage "PARTITION JOB CONFIG CHECKPOINT"
slurm "$1" "$2" test.py "${@:3}"
