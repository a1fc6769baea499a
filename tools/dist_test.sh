#!/usr/bin/env bash
source "$(dirname "$0")/launch.sh"
[ $# -ge 3 ] || usage "CONFIG CHECKPOINT PROCESSES"
torchrun "$3" test.py "$1" "$2" "${@:4}"
