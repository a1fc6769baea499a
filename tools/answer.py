"""Fill in a table from `mmdas ask` with the target's own labels.

This stands in for a person, so that what answers are worth can be measured.
"""
import csv
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from mmdas.apis.answering import target_of
from mmdas.datasets.answers import PLACE, locate
from mmdas.engine.config_files import read_config


def answer(run: Path, table: Path, check: bool = True) -> None:
    """Give each row its cloud's label, or its region's commonest.

    Without ``check``, random answers train as the chosen ones do.
    """
    target = target_of(read_config(run / 'config.py'), 'train')
    with open(table, newline='', encoding='utf-8') as file:
        rows = list(csv.DictReader(file))
    asked = [(row['file'], str(i), [float(row[x]) for x in PLACE if x in row])
             for i, row in enumerate(rows)]
    for index, (_, number, *_), points in locate(target.domain, asked):
        labels = np.ravel(target.drawn_labels(index, points))
        row = rows[int(number)]
        row['label'] = ['?', *target.metainfo['classes']][
            np.bincount(labels + 1).argmax()]
        if not check:
            row['use'] = ''
    with open(table, 'w', newline='', encoding='utf-8') as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    """Answer one table."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('run', type=Path, help='the run that was asked about')
    parser.add_argument('table', type=Path, help='it is changed in place')
    parser.add_argument('--train', dest='check', action='store_false',
                        help='let the answers of `ask --check` train')
    answer(**vars(parser.parse_args()))


if __name__ == '__main__':
    main()
