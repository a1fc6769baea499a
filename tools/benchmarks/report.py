"""Turn results into ratios, and those into Markdown."""
from dataclasses import asdict

from .plan import BASELINES, OURS, PUBLISHED, WORKLOADS, Result, Sizes

# Each column's heading, key, format and unit.
_COLUMNS = (
    ('Time', 'seconds', '{:,.1f} ms', 1e-3),
    ('Steps timed', 'steps', '{:.0f}', 1),
    ('Memory', 'memory', '{:,.0f} MB', 1e6),
    ('Speed vs textbook', 'speed_vs_textbook', '{:.2f}×', 1),
    ('Speed vs fastest baseline', 'speed_vs_fastest', '{:.2f}×', 1),
    ('Memory vs textbook', 'memory_vs_textbook', '{:.2f}', 1),
    ('Memory vs fastest baseline', 'memory_vs_fastest', '{:.2f}', 1),
    ('Share of ceiling', 'ceiling_share', '{:.0%}', 1),
)


def _ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


def dtype_of(workload: str) -> str:
    """Name the dtype whose ceiling a workload is held against."""
    return 'bfloat16' if WORKLOADS[workload].amp else 'float32'


def compare(result: Result, results: list[Result],
            ceilings: dict[str, float]) -> dict:
    """Give a result's fields, and its ratios to the baselines of its work."""
    work = WORKLOADS[result.workload].against or result.workload
    baselines = {
        r.contender: r for r in results
        if r.workload == work and r.contender in BASELINES and r.seconds
    }
    fastest = min(baselines.values(), key=lambda r: r.seconds or 0,
                  default=None)
    row = asdict(result)
    for name, other in dict(textbook=baselines.get('textbook'),
                            fastest=fastest).items():
        other = other or Result(work, name)
        row[f'speed_vs_{name}'] = _ratio(other.seconds, result.seconds)
        row[f'memory_vs_{name}'] = _ratio(result.memory, other.memory)
    row['ceiling_share'] = _ratio(_ratio(result.flops, result.seconds),
                                  ceilings.get(dtype_of(result.workload)))
    return row


def project(results: list[Result], steps: dict[str, int],
            sizes: Sizes) -> dict[str, float]:
    """Give each contender's minutes for a schedule's steps, if it has timed
    all of their kinds at the published sizes."""
    seconds = {(r.contender, r.workload): r.seconds
               for r in results if r.seconds and sizes == PUBLISHED}
    return {
        name: sum(n * seconds[name, work] for work, n in steps.items()) / 60
        for name in (*BASELINES, *OURS['cuda'])
        if all((name, work) in seconds for work in steps)
    }


def _table(rows: list[list[str]]) -> str:
    heading, *body = rows
    return '\n'.join(f'| {" | ".join(cells)} |'
                     for cells in (heading, ['---'] * len(heading), *body))


def markdown(run: dict) -> str:
    """Write a whole run, as ``--json`` saves it, for people."""
    rows = [['Work', 'Contender', *(column[0] for column in _COLUMNS)]]
    notes = []
    for row in run['results']:
        title = WORKLOADS[row['workload']].title
        if row['seconds']:
            rows.append([title, row['contender']] + [
                '–' if row[key] is None else form.format(row[key] / unit)
                for _, key, form, unit in _COLUMNS
            ])
        notes += [f'- {title}: {row["contender"]} {kind}: {row[kind]}.'
                  for kind in ('skipped', 'failed') if row[kind]]
    ceilings = ', '.join(f'{rate / 1e9:,.0f} GFLOP/s in {dtype}'
                         for dtype, rate in run['ceilings'].items())
    notes += [
        '- {batch} clouds ({pair_batch} + {pair_batch} where both domains '
        'take part) of {points} points, k = {k}.'.format(**run['sizes']),
        '- Times are medians. Memory is the growth of the peak over the '
        'state before the first step. Baselines run in float32.',
        f'- Matrix-product ceiling: {ceilings}.',
        f'- {run["hardware"]}.',
        f'- {run["versions"]}.',
    ]
    parts = [_table(rows), '\n'.join(notes)]
    if run['projected_minutes']:
        parts.append(
            'A projection, not a measurement: DAS on PointDA-10 M→S, as the '
            'step times above × {daps:,} DAPS steps, {adapter:,} adapter '
            'steps (every target cloud selected) and {inference:,} batches '
            'of relabelling. Loading, hooks and validation are left out.'
            .format(**run['published_steps']))
        parts.append(_table([['Contender', 'Projected time']] + [
            [name, f'{minutes:,.1f} min']
            for name, minutes in run['projected_minutes'].items()
        ]))
    return '\n\n'.join(parts)
