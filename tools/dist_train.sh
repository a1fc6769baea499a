#!/usr/bin/env bash
source "$(dirname "$0")/launch.sh"
[ $# -ge 2 ] || usage "CONFIG PROCESSES"
torchrun "$2" train.py "$1" "${@:3}"
