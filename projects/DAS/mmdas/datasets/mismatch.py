"""Notice inputs whose up axis or unit is not the one that a model expects.

``mmdas export`` ships this file as it is, so it needs only NumPy.
"""
from collections.abc import Callable

import numpy as np

from .preprocess import UNITS, UP_AXES, farthest_rows, model_input

_TRIED = 12  # The most clouds that are read in other ways.
_NOTABLE = 0.15  # The share of all clouds that another way must mend.


class MismatchCheck:
    """Read the clouds that look odd to a model with each other up axis and
    unit, and see whether one makes them look usual.

    Args:
        about (dict): The contents of ``model.json``.
        run (Callable): Maps one prepared cloud (N, 3 + F) to its ``scores``.
        sample (Callable): See ``prepare``.
    """

    def __init__(self, about: dict, run: Callable,
                 sample: Callable = farthest_rows) -> None:
        self.about, self.run, self.sample = about, run, sample
        self._seen = self._odd = 0
        self._kept: list[tuple] = []

    def _oddness(self, scores: np.ndarray) -> float:
        """Put the odds of ``unknown`` in the target's standard deviations."""
        row = np.atleast_2d(scores)[0].astype(np.float64) + 1e-30
        unknown = np.array(self.about['classes']) == 'unknown'
        middle, deviation = self.about['usual']
        odds = np.log(row[unknown].sum() / row[~unknown].sum())
        return (odds - middle) / deviation

    def see(self, points: np.ndarray, scores: np.ndarray,
            fields: dict | None = None, stated: dict | None = None) -> None:
        """Take note of an input, as it was given, and of its ``scores``.

        ``stated`` has any settings that its file leaves in no doubt.
        """
        self._seen += 1
        if self.about.get('usual') and (was := self._oddness(scores)) > 2:
            self._odd += 1
            if len(self._kept) < _TRIED:
                self._kept.append((points, fields, stated or {}, was))

    def _mended(self, key: str, value: str) -> tuple[float, float]:
        """Give the share of the odd clouds that a setting mends, and how
        usual they then look."""
        settings, mended, usual = self.about['preprocessing'], [], []
        for points, fields, stated, was in self._kept:
            now = self._oddness(self.run(model_input(
                points, settings | {key: value} | stated, self.sample,
                fields).points))
            mended.append(now < min(2, was - 2))
            usual.append(-now)
        return float(np.mean(mended)), float(np.mean(usual))

    def warnings(self) -> list[str]:
        """Say which setting would suit the inputs so far better, if one."""
        if not self._odd or self._odd < _NOTABLE * self._seen:
            return []
        settings = self.about['preprocessing']
        ways = [('up', axis) for axis in UP_AXES
                if 'none' not in (axis, settings['up'])]
        ways += [('unit', unit) for unit in UNITS if settings['size']]
        (share, _), key, value = max(
            [((0.0, 0.0), '', ''), *((self._mended(key, value), key, value)
             for key, value in ways if value != settings[key])])
        if share < 0.5 or share * self._odd < _NOTABLE * self._seen:
            return []
        what = dict(up='up axis', unit='unit')[key]
        return [f'{self._odd} of {self._seen} input(s) are unlike the '
                f"target's clouds, and look like them with the {what} "
                f'{value} in place of {settings[key]}. If that is theirs, '
                f'their answers are wrong: give --{key} {value}.']
