"""Measure MMDAS against baselines, and print a Markdown table.

The baselines are the textbook network, the same with its backbone under
torch.compile, the same with PyTorch Geometric's EdgeConv and, on a GPU, the
same as one CUDA graph. Each contender gets a fresh process, the same weights,
clouds, optimizer and setting of malloc, and untimed steps before the timed.
"""
import json
import sys
import traceback
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from benchmarks import report
from benchmarks.plan import (
    BASELINES,
    OURS,
    PUBLISHED,
    WORKLOADS,
    Job,
    Result,
    Sizes,
)
from benchmarks.processes import FreshProcesses


def _count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise ArgumentTypeError(f'{text} must be a whole number above 0')
    return int(text)


def parse_args() -> Namespace:
    """Read the options, and fill in those that depend on the device."""
    parser = ArgumentParser(description=__doc__)
    add = parser.add_argument
    add('--workloads', nargs='+', choices=WORKLOADS, default=list(WORKLOADS))
    add('--baselines', nargs='*', choices=BASELINES)
    add('--device', choices=OURS, default='cpu')
    add('--batch', type=_count, default=PUBLISHED.batch, help='clouds a step')
    add('--pair-batch', type=_count,
        help='clouds of each domain where both take part (default: a third '
        'of --batch on the CPU, and all of it on a GPU)')
    add('--points', type=_count, default=PUBLISHED.points)
    add('--k', type=_count, default=PUBLISHED.k, help='neighbours per point')
    add('--repeats', type=_count,
        help='the most steps to time (default: 9 on the CPU, 30 on a GPU)')
    add('--seconds', type=float, default=10,
        help='start no further timed step after so many seconds of them')
    add('--json', type=Path, metavar='FILE', help='also write the run here')
    add('--start-method', choices=['forkserver', 'spawn'],
        default='forkserver', help='spawn is slower, but forks nothing')
    args = parser.parse_args()
    on_gpu = args.device == 'cuda'
    if args.baselines is None:
        args.baselines = [b for b in BASELINES if on_gpu or b != 'graphed']
    if 'graphed' in args.baselines and not on_gpu:
        parser.error('--baselines graphed needs --device cuda')
    args.repeats = args.repeats or (30 if on_gpu else 9)
    pair = args.pair_batch or max(2, args.batch // (1 if on_gpu else 3))
    args.sizes = Sizes(args.batch, pair, args.points, args.k)
    if args.json and not args.json.parent.is_dir():
        parser.error(f'--json: there is no folder {args.json.parent}')
    return args


def list_jobs(args: Namespace) -> list[Job]:
    """List the jobs in the table's order; workloads may share baselines."""
    pairs = []
    for name in args.workloads:
        against = WORKLOADS[name].against or name
        pairs += [(against, baseline) for baseline in args.baselines]
        pairs += [(name, ours) for ours in OURS[args.device]]
    return [
        Job(*pair, args.device, args.sizes, args.repeats, args.seconds)
        for pair in dict.fromkeys(pairs)
    ]


def run_job(job: Job, processes: FreshProcesses) -> Result:
    """Measure a job; one that fails does not cost the others' figures."""
    if obstacle := job.obstacle():
        return Result(job.workload, job.contender, skipped=obstacle)
    print(f'{job.workload}: {job.contender}', file=sys.stderr)
    try:
        return processes.call('measure', job)
    except Exception as error:
        traceback.print_exc()
        reason = f'{type(error).__name__}: {error}'.splitlines()[0]
        return Result(job.workload, job.contender, failed=reason.rstrip('.'))


def main() -> None:
    """Run the jobs and report them."""
    args = parse_args()
    processes = FreshProcesses(args.start_method)
    dtypes = sorted(set(map(report.dtype_of, args.workloads)))
    try:
        run = processes.call('survey', args.device, args.sizes, dtypes)
    except RuntimeError as error:
        sys.exit(f'benchmark: {error}')
    results = [run_job(job, processes) for job in list_jobs(args)]
    run.update(
        device=args.device,
        sizes=args.sizes._asdict(),
        results=[report.compare(r, results, run['ceilings']) for r in results],
        projected_minutes=report.project(results, run['published_steps'],
                                         args.sizes))
    print(report.markdown(run))
    if args.json:
        args.json.write_text(json.dumps(run, indent=1))
    sys.exit(any(result.failed for result in results))


if __name__ == '__main__':
    main()
