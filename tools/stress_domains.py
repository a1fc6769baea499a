"""Derive the domains of the plans `objects-harm`, `objects-lopsided` and
`objects-open-shares`.

The shapes may be used for research only, so write them outside the project.
"""
from argparse import ArgumentParser
from pathlib import Path

import h5py
import numpy as np

SIX = ('cabinet', 'chair', 'lamp', 'monitor', 'sofa', 'table')
# The share of each class that a variant of `scan` keeps, in both splits.
SHARES: dict[str, dict[str, float]] = {
    'scan-skewed': dict(chair=1, table=0.63, cabinet=0.4, sofa=0.25,
                        lamp=0.16, monitor=0.1),
    'scan-missing': dict(lamp=0, sofa=0),
    'scan-one': dict.fromkeys(SIX, 0) | dict(sofa=1),
    'scan-two': dict.fromkeys(SIX, 0) | dict(sofa=1, table=1),
    'scan-10-to-1': dict.fromkeys(SIX, 0.1) | dict(chair=1),
    'scan-100-to-1': dict.fromkeys(SIX, 0.01) | dict(table=1),
    'scan-closed': dict(monitor=0, sofa=0, table=0),
    'scan-few-unknown': dict(monitor=0.15, sofa=0.15, table=0.15),
    'scan-many-unknown': dict(cabinet=0.3, chair=0.3, lamp=0.3),
}
# The number of training clouds that a variant keeps.
LIMITS = {'scan-100': 100, 'scan-30': 30}


def derive(source: Path, out: Path, shares: dict[str, float],
           limit: int | None = None) -> None:
    """Copy a split, with a share of each class and at most so many clouds."""
    with h5py.File(source) as file:
        data, label = file['data'][:], file['label'][:]
        classes = list(file.attrs['classes'])
    order = np.random.default_rng(0).permutation(len(label))
    kept = np.zeros(len(label), bool)
    for index, name in enumerate(classes):
        rows = order[label[order] == index]
        kept[rows[:round(len(rows) * shares.get(name, 1))]] = True
    rows = np.sort(order[kept[order]][:limit])
    out.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(out, 'w-') as file:
        file['data'], file['label'] = data[rows], label[rows]
        file.attrs['classes'] = classes


def main() -> None:
    """Write each domain's two splits."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('data', type=Path, help='the folder with objects/')
    parser.add_argument('out', type=Path, help='a new folder')
    args = parser.parse_args()
    if not (args.data / 'objects/scan').is_dir() or args.out.exists():
        parser.error(f'{args.data} must hold objects/scan, and {args.out} '
                     'must not exist yet')
    for name in ('modelnet', 'shapenet', 'scan', *LIMITS, *SHARES):
        for split in ('train.h5', 'test.h5'):
            derive(args.data / 'objects' / name.split('-')[0] / split,
                   args.out / name / split, SHARES.get(name, {}),
                   LIMITS.get(name) if split == 'train.h5' else None)


if __name__ == '__main__':
    main()
