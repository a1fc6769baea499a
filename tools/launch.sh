# Shared by the dist and slurm scripts, which source it.
set -euo pipefail
TOOLS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# $PYTHON, else the active environment, else the one that make built.
if [ -z "${PYTHON:-}" ]; then
    PYTHON=python
    if [ -z "${VIRTUAL_ENV:-}" ] && [ -x "$TOOLS/../.venv/bin/python" ]; then
        PYTHON=$TOOLS/../.venv/bin/python
    fi
fi

usage() {
    echo "usage: $0 $1 [options of the tool]" >&2
    exit 2
}

# torchrun PROCESSES TOOL ARGUMENTS...
torchrun() {
    local cores
    cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((cores > $1 ? cores / $1 : 1))}
    export MKL_NUM_THREADS=${MKL_NUM_THREADS:-$OMP_NUM_THREADS}
    exec "$PYTHON" -m torch.distributed.run \
        --nnodes="${NNODES:-1}" --node_rank="${NODE_RANK:-0}" \
        --master_addr="${MASTER_ADDR:-127.0.0.1}" \
        --master_port="${PORT:-29500}" --nproc_per_node="$1" \
        "$TOOLS/$2" "${@:3}" --launcher pytorch
}

# slurm PARTITION JOB TOOL ARGUMENTS...; GPUS_PER_NODE=0 asks for no GPU.
slurm() {
    local per_node=${GPUS_PER_NODE:-8} gpus=""
    if [ "$per_node" -gt 0 ]; then
        gpus="--gres=gpu:$per_node --ntasks-per-node=$per_node"
    fi
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-${CPUS_PER_TASK:-5}}
    # $gpus and $SRUN_ARGS are meant to split into words.
    exec srun -p "$1" --job-name="$2" --ntasks="${GPUS:-8}" $gpus \
        --cpus-per-task="${CPUS_PER_TASK:-5}" --kill-on-bad-exit=1 \
        ${SRUN_ARGS:-} "$PYTHON" -u "$TOOLS/$3" "${@:4}" --launcher slurm
}
