"""Find, without labels, how two domains stand."""
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..datasets.preprocess import UP_AXES
from .measures import (
    Sketches,
    forest,
    judge,
    nearest,
    shape,
    sketch,
    spin,
    stance,
)
from .profile import Profile

AXES = [up for up in UP_AXES if up != 'none']
_SCANS = 300
_FEWEST = 10  # Fewer clouds say nothing about an axis.
# Evidence is a probability plus a logarithm of nearness. An unusual axis
# needs this much more than z, and any up this much more than none.
_COSTS = {'z': 0.0, 'y': 0.1, '-y': 0.15, '-z': 0.2, 'x': 0.2, '-x': 0.25}
_MOVED_SOURCE, _RESTING, _ENOUGH, _CLOSE = 0.17, 0.05, 0.15, 0.08
_NARROW = 2.5  # The factor on the costs for a target of few classes.


class Pose(NamedTuple):
    """How the source must be posed to stand as the target does.

    Attributes:
        kind (str): One of the scanner's ``POSES``.
        source_up (str): The source's up axis, if ``kind`` is upright.
        target_up (str): The target's, unless ``kind`` is free.
        doubt (str): What the data leave open, as a sentence.
    """
    kind: str = 'upright'
    source_up: str = 'z'
    target_up: str = 'z'
    doubt: str = ''


def own_axes(profile: Profile, points: int) -> list[str]:
    """List the axes that a domain's own clouds allow to be up.

    Headings that vary about one axis alone reveal it, and so do a LiDAR's
    lines. If they vary about all three, there is no up.
    """
    if line := profile.lines:
        return [line, f'-{line}']
    if len(profile.clouds) < 2 * _FEWEST:
        return AXES
    clouds = sketch(profile.clouds, points)
    chance = min(0.45, 0.1 + 2 / np.sqrt(len(profile.clouds)))
    shared = {up: spin(clouds.turned(UP_AXES[up])) for up in 'xyz'}
    first, second, third = sorted(shared, key=shared.__getitem__)
    if shared[third] < chance:
        return []
    if shared[first] < chance and shared[second] > chance + 0.2:
        return [first, f'-{first}']
    return AXES


def _evidence(scans: Sketches, target: dict[str, np.ndarray]) -> dict:
    """Tell for each axis how much each target cloud then stands as the
    scans do, rather than as they do when tipped or tumbled."""
    count = len(scans.points)
    turns = Rotation.random(count, np.random.default_rng(0))
    tumbled = stance(scans.turned(turns.as_matrix()))
    tipped = stance(scans.turned(
        [UP_AXES[AXES[1 + i % 5]] for i in range(count)]))
    standing = stance(scans)
    stands = judge(standing, np.concatenate([tumbled, tipped]))
    return {
        up: stands(x) + nearest(x, tumbled, tumbled)[0] -
        nearest(x, standing, tumbled)[0] for up, x in target.items()
    }


def _varied(source: Profile, scans: Sketches, target: Sketches) -> bool:
    """Tell whether the target seems to hold several of the source's classes.
    A tipped sofa can pass for a cabinet, but not for all furniture."""
    classes = np.resize(source.classes, len(scans.points))
    votes = forest(shape(scans), classes)(shape(target))
    commonest = np.bincount(votes.argmax(1)).max() / len(votes)
    return commonest < 1 / votes.shape[1] + 0.17


def _astray(evidence: dict[str, np.ndarray], up: str) -> str | None:
    """Find an axis on which a part of the target stands. By chance, as many
    clouds seem to stand on the other sides, above all the opposite."""
    table = np.stack([evidence[axis] for axis in AXES])
    better = table.argmax(0)[table.max(0) > evidence[up] + 0.3]
    shares = np.bincount(better, minlength=len(AXES)) / table.shape[1]
    sides = [i for i, axis in enumerate(AXES) if axis[-1] != up[-1]]
    most = max(sides, key=shares.__getitem__)
    others = [most ^ 1, *(i for i in sides if i != most)]
    # Files come with y or z up; an x must show twice as clearly.
    chance = (1 + (AXES[most][-1] == 'x')) / np.sqrt(table.shape[1])
    excess = shares[most] - shares[others].mean()
    return AXES[most] if excess > chance else None


def _cost(pose: Pose, source_axes: list[str], target_axes: list[str]) -> float:
    """Give the evidence that a pose needs beyond z being up in both."""
    # An axis that the target's own clouds reveal costs only its sign.
    known = len(target_axes) <= 2
    cost = _COSTS[pose.target_up] - known * _COSTS[target_axes[0]]
    if pose.kind == 'resting':  # It fits any axis about as well.
        return _RESTING + 2 * cost
    if (pose.source_up != 'z' and 'z' in source_axes
            and not (known and pose.source_up == pose.target_up)):
        cost += _MOVED_SOURCE + _COSTS[pose.source_up] - _COSTS['y']
    return cost


def find_pose(source: Profile, target: Profile, points: int, scanner: dict,
              source_axes: list[str], target_axes: list[str],
              kinds: list[str]) -> Pose:
    """Choose the pose of the source that best explains the target.

    Args:
        source (Profile): The source.
        target (Profile): The target.
        points (int): The points of a cloud that are compared.
        scanner (dict): The scanner's other arguments.
        source_axes (list[str]): The axes that may be up in the source.
        target_axes (list[str]): And in the target.
        kinds (list[str]): The ``POSES`` that may be chosen.
    """
    if len(target.clouds) < _FEWEST and 'z' in target_axes:
        target_axes = ['z']
    poses = [('upright', up) for up in source_axes if up[0] != '-']
    poses = [x for x in [*poses, ('resting', 'z')] if x[0] in kinds]
    if not poses or not target_axes:
        return Pose('free' if 'free' in kinds else kinds[0])
    if len(poses) == len(target_axes) == 1 and 'free' not in kinds:
        return Pose(*poses[0], target_axes[0])

    clouds = sketch(target.clouds, points)
    stances = {up: stance(clouds.turned(UP_AXES[up])) for up in AXES}
    evidence, scores, varied = {}, {}, None
    for kind, up in poses:
        scans = source.stood(up).scanned(_SCANS, points, pose=kind, **scanner)
        evidence[kind, up] = _evidence(scans, stances)
        varied = _varied(source, scans, clouds) if varied is None else varied
        for axis in target_axes:
            pose = Pose(kind, up, axis)
            cost = _cost(pose, source_axes, target_axes)
            scores[pose] = (evidence[kind, up][axis].mean() -
                            cost * (1 if varied else _NARROW))
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    if 'free' in kinds and scores[best] < _ENOUGH:
        return Pose('free')
    if varied and len(target_axes) > 1 and (other := _astray(
            evidence[best.kind, best.source_up], best.target_up)):
        doubt = (f'The target seems to mix clouds that stand on {other} with '
                 f'clouds that stand on {best.target_up}. For the best result '
                 'turn its files to one axis, and give --target-up.')
        best = Pose('free') if 'free' in kinds else best
        return best._replace(doubt=doubt)
    if others and scores[others[0]] > scores[best] - _CLOSE:
        return best._replace(
            doubt='The clouds do not settle which way is up. If this is '
            'wrong, give --source-up and --target-up, or --pose.')
    return best
