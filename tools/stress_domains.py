"""Derive the domains of the plans `objects-harm`, `objects-lopsided`,
`objects-open-shares` and `labels`.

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
# The share of each class that is filed at random, or under the next class.
SPOILT = dict(random=0.5, next=0.4)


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


def spoil(source: Path, out: Path, how: str) -> None:
    """Copy the six classes of a split, with few labels or wrong ones. The
    true labels are kept beside its folder."""
    with h5py.File(source) as file:
        names = np.array(file.attrs['classes'])[file['label'][:]]
        data = file['data'][:][np.isin(names, SIX)]
    truth = np.searchsorted(SIX, names[np.isin(names, SIX)])
    rng, label = np.random.default_rng(0), truth.copy()
    for index in range(len(SIX)):
        rows = rng.permutation(np.flatnonzero(truth == index))
        if how == 'few':
            label[rows[5:]] = -1
        else:
            rows = rows[:round(len(rows) * SPOILT[how])]
            label[rows] = (index + (rng.integers(1, len(SIX), len(rows))
                                    if how == 'random' else 1)) % len(SIX)
    out.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(out, 'w-') as file:
        file['data'], file['label'] = data, label
        file.attrs['classes'] = SIX
    np.savetxt(out.parents[1] / f'{out.parent.name}.truth', truth, '%d')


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
    for name in ('modelnet', 'scan'):
        for how in ('few', *SPOILT):
            spoil(args.data / 'objects' / name / 'train.h5',
                  args.out / f'{name}-{how}' / 'train.h5', how)


if __name__ == '__main__':
    main()
