"""Spread a plan's runs over the GPUs or cores."""
import json
import os
import re
import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import torch
from mmengine.config import Config

from ...errors import MMDASError
from ...files import output
from ..config_errors import explaining
from ..results import summarize
from .plan import Cell, Plan
from .records import add_record, cell_of, fingerprint, read_records
from .tables import place_tables, write_tables


@dataclass
class _Run:
    cell: Cell
    cfg: Config
    hashes: dict[str, str]
    folder: Path

    def start(self, slot: dict[str, str]) -> subprocess.Popen:
        """Train in a process of its own, from the last checkpoint if any."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.cfg.setdefault('report', False)
        with output(config := self.folder / 'config.py', None) as partial:
            self.cfg.dump(str(partial))
        # The modules that this process found beside a method's config.
        path = dict(PYTHONPATH=os.pathsep.join(sys.path))
        with open(self.folder / 'console.log', 'ab') as log:
            return subprocess.Popen(
                [sys.executable, '-m', 'mmdas', 'train', str(config),
                 '--work-dir', str(self.folder), '--resume'],
                env=os.environ | slot | path, stdout=log, stderr=log)


def _slots(jobs: int | None) -> list[dict[str, str]]:
    """Give the environment of each run that may go at once."""
    gpus = [str(i) for i in range(torch.cuda.device_count())]
    if gpus and (visible := os.environ.get('CUDA_VISIBLE_DEVICES')):
        gpus = visible.split(',')[:len(gpus)]
    cores = torch.get_num_threads()
    jobs = (len(gpus) or cores) if jobs is None else jobs
    threads = str(max(1, cores // max(jobs, 1)))
    return [
        dict(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads) |
        (dict(CUDA_VISIBLE_DEVICES=gpus[i % len(gpus)]) if gpus else {})
        for i in range(jobs)
    ]


def _folder_name(*parts: object) -> str:
    return re.sub(r'[^\w.=-]+', '_', '-'.join(map(str, parts)))[-120:]


def compare(plan: Plan,
            preset: str,
            work_dir: Path,
            out: Path,
            data_root: str | None = None,
            epochs: int | None = None,
            cfg_options: dict | None = None,
            jobs: int | None = None,
            any_code: bool = False) -> dict[Cell, str]:
    """Finish a plan's runs, and keep its tables up to date on the way.

    Args:
        plan (Plan): What to run.
        preset (str): The preset of every run.
        work_dir (Path): Where the runs' own folders go.
        out (Path): Where the records and tables go, named by the preset.
        data_root (str, optional): The folder that holds the domains.
        epochs (int, optional): See ``build_config``.
        cfg_options (dict, optional): Config values for every run.
        jobs (int, optional): Runs at once; by default one per GPU or core.
            0 only writes the tables.
        any_code (bool): Keep runs that were finished with other code.

    Returns:
        dict[Cell, str]: The cause of each run that failed.
    """
    stem = out / f'{plan.name}-{preset}'
    records_path = out / f'{stem.name}.jsonl'
    earlier, records = read_records(records_path), {}
    failures: dict[Cell, str] = {}
    waiting: deque[_Run] = deque()
    planned: set[tuple] = set()

    def fail(cell: Cell, cause: str) -> None:
        failures[cell] = cause
        print(f'FAILED {cell.row} | {cell.pair} | seed {cell.seed}: {cause}',
              flush=True)

    for cell in plan.cells():
        try:
            cfg = plan.config(cell, preset, data_root, epochs,
                              cfg_options or {})
            with explaining(cfg):
                hashes = fingerprint(cfg)
        except (MMDASError, SyntaxError) as error:
            fail(cell, str(error))
            continue
        planned.add((*cell, hashes['config']))
        by_code = {record['code']: record for record in earlier
                   if cell_of(record) == cell
                   and record['config'] == hashes['config']}
        if hashes['code'] in by_code or (any_code and by_code):
            *_, latest = by_code.values()
            records[cell] = by_code.get(hashes['code'], latest)
            continue
        name = _folder_name(*cell, *hashes.values())
        waiting.append(_Run(cell, cfg, hashes, work_dir / preset / name))
    print(f'{len(records)} run(s) are finished and {len(waiting)} are to do.',
          flush=True)

    stem = place_tables(stem, plan, preset, records, planned)
    if records:  # Tables that came by a copy count as ours from here on.
        write_tables(stem, plan, preset, records)
    free = _slots(jobs)
    running: dict[subprocess.Popen, tuple[_Run, dict]] = {}
    try:
        while running or (waiting and free):
            while waiting and free:
                run, slot = waiting.popleft(), free.pop()
                running[run.start(slot)] = run, slot
            time.sleep(0.2)
            for process in [p for p in running if p.poll() is not None]:
                run, slot = running.pop(process)
                free.append(slot)
                if process.returncode:
                    fail(run.cell, f'see {run.folder / "console.log"}')
                    continue
                result = json.loads((run.folder / 'result.json').read_text())
                records[run.cell] = add_record(records_path, run.cell,
                                               run.hashes, result)
                print(*run.cell[:2], f'seed {run.cell.seed}',
                      summarize(result), sep=' | ', flush=True)
                write_tables(stem, plan, preset, records)
    finally:
        for process in running:
            process.terminate()
        for process in running:
            process.wait()
    if records:
        print(write_tables(stem, plan, preset, records))
        print(f'Wrote {stem}.md, .csv and .tex, from {records_path.name}')
    return failures
