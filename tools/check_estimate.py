"""Hold the label-free estimate of accuracy against the true one, over all
finished runs under some folders, and print two Markdown tables.
"""
import json
from argparse import ArgumentParser
from pathlib import Path

import pandas as pd

_GOOD = 70


def read_run(path: Path) -> dict:
    """Give a run's true accuracy, the estimate and the calibration error."""
    result = json.loads(path.read_text())
    return dict(run=path.parent.name,
                truth=result['metrics'].get('accuracy/top1'),
                estimate=result['estimated_accuracy'],
                calibration=result['calibration_error'])


def summary(runs: pd.DataFrame) -> list[str]:
    """Sum up the runs, in the columns of the second table."""
    errors = (runs.estimate - runs.truth).dropna()
    good = runs.truth > _GOOD
    return [str(len(runs)), str(len(errors)), f'{errors.max():+.1f}',
            f'{runs.estimate[good].count()} of {good.sum()}',
            f'{errors[good].abs().mean():.1f}', f'{errors.abs().mean():.1f}']


def print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print cells as Markdown."""
    for row in (header, ['---', *['--:'] * (len(header) - 1)], *rows):
        print(f'| {" | ".join(row)} |')


def main() -> None:
    """List the runs, and sum them up."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('folders', nargs='+', type=Path)
    found = [read_run(path) for root in parser.parse_args().folders
             for path in sorted(root.rglob('result.json'))]
    runs = pd.DataFrame([run for run in found if run['truth'] is not None])
    if runs.empty:
        parser.error('no finished run there has a target with labels')
    runs.estimate = runs.estimate.astype(float)
    print_table(
        ['Run', 'Accuracy', 'Estimate', 'Calibration error'],
        [[run.run, f'{run.truth:.1f}',
          f'{run.estimate:.1f}'.replace('nan', 'withheld'),
          f'{run.calibration:.3f}'] for run in runs.itertuples()])
    print()
    print_table(
        ['Runs', 'Given', 'Most above the truth',
         f'Given above {_GOOD}%', 'Mean error there', 'Mean error in all'],
        [summary(runs)])


if __name__ == '__main__':
    main()
