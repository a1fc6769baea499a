"""Hold the label-free estimate of accuracy against the true one, over all
finished runs under some folders, and print a Markdown table."""
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path

import numpy as np
from mmdet3d.registry import DATASETS
from mmengine.config import Config
from scipy.stats import spearmanr

from mmdas.apis.estimate import estimate
from mmdas.apis.evidence import gather
from mmdas.engine import load_model
from mmdas.engine.prediction import predict_dataset
from mmdas.models.build import build_part


def measure(folder: Path) -> tuple[str, float | None, float | None]:
    """Give a run's kind of task, its true accuracy and the estimate."""
    cfg = Config.fromfile(str(folder / 'config.py'))
    model, _ = load_model(folder / 'model.pth')
    model.data_preprocessor = build_part(cfg.data_preprocessor, {})
    target = predict_dataset(model,
                             DATASETS.build(cfg.test_dataloader.dataset))
    source = cfg.val_dataloader and DATASETS.build(cfg.val_dataloader.dataset)
    return (cfg.task, target.scored()['metrics'].get('accuracy/top1'),
            estimate(gather(model, None, target.dataset, source),
                     False).entries()['estimated_accuracy'])


def main() -> None:
    """Measure each run, and summarise each kind of task."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('folders', nargs='+', type=Path)
    runs = defaultdict(list)
    for root in parser.parse_args().folders:
        for result in sorted(root.rglob('result.json')):
            task, truth, estimate = measure(result.parent)
            if truth is not None and estimate is not None:
                runs[task].append((truth, estimate))
    if not runs:
        parser.error('no finished run there has both labels and an estimate')
    print('| Task | Runs | Mean error | Bias | Largest error | Rank '
          'correlation |\n|---|--:|--:|--:|--:|--:|')
    together = [pair for pairs in runs.values() for pair in pairs]
    for task, pairs in [*sorted(runs.items()), ('all', together)]:
        truths, estimates = np.transpose(pairs)
        errors = estimates - truths
        print(f'| {task} | {len(pairs)} | {abs(errors).mean():.1f} | '
              f'{errors.mean():+.1f} | {abs(errors).max():.1f} | '
              f'{spearmanr(truths, estimates)[0]:.2f} |')


if __name__ == '__main__':
    main()
