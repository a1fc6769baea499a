"""Time `mmdas predict` from LAZ to LAZ, on copies of a tile laid side by side.
"""
import math
import os
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import laspy
import numpy as np


def write_mosaic(tile: Path, out: Path, points: int) -> None:
    """Repeat a tile in rows, until there are so many points."""
    las = laspy.read(tile)
    count = math.ceil(points / len(las))
    width, height = (int(np.ptp(x)) + 1 for x in (las.X, las.Y))
    with laspy.open(out, 'w', header=las.header) as writer:
        for i in range(count):
            part = las.points[:points - i * len(las)].copy()
            row, column = divmod(i, math.isqrt(count))
            part.array['X'] += column * width
            part.array['Y'] += row * height
            writer.write_points(part)


def main() -> None:
    """Print a Markdown row for each size."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('model', help='a model of scenes')
    parser.add_argument('tile', type=Path, help='a LAS or LAZ file')
    parser.add_argument('--millions', type=float, nargs='+', default=[5, 50])
    args = parser.parse_args()
    print('| Points | Time | Points a second | Peak memory |\n' + '|--:' * 4 +
          '|')
    for millions in args.millions:
        with tempfile.TemporaryDirectory() as folder:
            path, points = Path(folder, 'tile.laz'), round(millions * 1e6)
            write_mosaic(args.tile, path, points)
            start = time.perf_counter()
            _, status, usage = os.wait4(os.posix_spawn(sys.executable, [
                sys.executable, '-m', 'mmdas', 'predict', args.model,
                str(path), '--out', f'{folder}/out'], os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)]), 0)
            if status:
                sys.exit('The prediction failed.')
            seconds = time.perf_counter() - start
            print(f'| {points:,} | {seconds:.0f} s | {points / seconds:,.0f} '
                  f'| {usage.ru_maxrss * 1024 / 1e9:.1f} GB |', flush=True)


if __name__ == '__main__':
    main()
