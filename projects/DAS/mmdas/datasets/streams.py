"""Streams: which clouds a part of a batch takes, and who labels them."""
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import MMDASError

ROLES = ('source', 'target', 'answers')


class Stream(NamedTuple):
    """A domain and a supplier of labels.

    Attributes:
        domain (str): A domain's name, or a role for all domains that have it.
        labels (str, optional): ``'files'``, ``'selector'`` or None.
    """
    domain: str
    labels: str | None = None


STREAMS = dict(
    source=Stream('source', 'files'),
    target=Stream('target'),
    pseudo=Stream('target', 'selector'),
    oracle=Stream('target', 'files'),
    answers=Stream('answers', 'files'))


def declare_streams(cfg: dict | None,
                    domains: Sequence[str]) -> dict[str, Stream]:
    """Add a config's ``streams`` to the usual ones, or redefine those."""
    streams = dict(STREAMS)
    for name, options in sorted((cfg or {}).items()):
        if (set(options) - set(Stream._fields)
                or options.get('domain') not in {*domains, *ROLES}
                or options.get('labels') not in ('files', 'selector', None)):
            raise MMDASError(
                f'streams.{name}={dict(options)} needs a `domain` from '
                f'{sorted({*domains, *ROLES})}, and may have `labels`: '
                "'files', 'selector' or None.")
        streams[name] = Stream(**options)
    return streams


class Selection(NamedTuple):
    """What a selector gave a stream's clouds.

    Attributes:
        labels (Sequence[np.ndarray]): For each cloud its label or its points'
            labels, with −1 for not chosen.
        weights (Sequence[np.ndarray], optional): The weight of each label.
    """
    labels: Sequence[np.ndarray]
    weights: Sequence[np.ndarray] | None = None


class Draw(NamedTuple):
    """One cloud of a stream, as the sampler asks a dataset for it.

    Attributes:
        cloud (int): Its index among the stream's clouds.
        seed (int): Decides its transforms and its sample.
        label (np.ndarray, optional): What a selector gave it.
        weight (np.ndarray, optional): The weight of that.
    """
    cloud: int
    seed: int = 0
    label: np.ndarray | None = None
    weight: np.ndarray | None = None
