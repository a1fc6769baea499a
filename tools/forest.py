"""The simplest baseline: a forest on simple measures of each cloud.

It gets all that `mmdas adapt` plans: the same cleaning, poses, sizes, virtual
scans and mix of classes. It does not self-train.
"""
from argparse import ArgumentParser

import numpy as np
from mmdet3d.registry import DATASETS
from sklearn.ensemble import ExtraTreesClassifier

from mmdas.apis.pairs import pair_config
from mmdas.datasets import StreamSampler
from mmdas.planning.measures import everything, sketch


def describe(clouds: list[dict], sized: bool) -> np.ndarray:
    """Measure a network's inputs, some at a time."""
    points = [cloud['points'].numpy() for cloud in clouds]
    return np.concatenate([
        everything(sketch(points[first:first + 500], len(points[0])), sized)
        for first in range(0, len(points), 500)])


def main() -> None:
    """Train on draws from the source, and score the target's test split."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument('source', help='labelled clouds or meshes')
    parser.add_argument('target', help='clouds with labels to score by')
    parser.add_argument('--classes', metavar='A,B', help='drop all others')
    parser.add_argument('--draws', type=int, default=20_000,
                        help='source clouds to train on')
    args = parser.parse_args()
    cfg = pair_config(args.source, args.target, preset='small',
                      classes=args.classes and args.classes.split(','))
    pair, target = (DATASETS.build(loader.dataset)
                    for loader in (cfg.train_dataloader, cfg.test_dataloader))
    if target.task.labels_points or target.labels.max() < 0:
        parser.error(f'{args.target} needs a class for each cloud')
    sampler = StreamSampler(pair, 0, args.draws, True, cfg.decisions.turns)
    sampler.set_streams(['source'], 1)
    drawn = [pair[key]['inputs']['source'] for key in sampler]
    sized = bool(cfg.decisions.size)
    forest = ExtraTreesClassifier(200, random_state=0).fit(
        describe(drawn, sized), [cloud['labels'] for cloud in drawn])
    answers = forest.predict(
        describe(list(map(target.inputs, range(len(target)))), sized))
    scores = target.task.score(target.labels, answers, cfg.class_names, False)
    print(', '.join(f'{k} {x:.1f}' for k, x in scores['metrics'].items()))


if __name__ == '__main__':
    main()
