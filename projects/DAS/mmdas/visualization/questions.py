"""The page on which a user answers the questions of ``mmdas ask``."""
import csv
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..datasets import DomainDataset
from ..datasets.sampling import fixed_sample
from ..palette import GREY
from . import colours
from .gallery import packed, packed_points
from .page import render
from .text import printable

_LIKELY, _EXAMPLES = 3, 3
_ASKED, _SHOWN = 6000, 1200  # The most points of a question, and an example.
_CONTEXT = 14  # What is shown around a region, in its radii.


def _shape(dataset: DomainDataset, index: int, row: int, radius: float,
           most: int) -> list[str]:
    """Give an object or, with a radius, a region marked in what is near."""
    domain = dataset.domain
    xyz = domain.store.column('xyz', domain.rows[index])
    if not radius:
        return [packed_points(xyz[fixed_sample(len(xyz), most)])]
    gaps = np.linalg.norm(xyz - xyz[row], axis=1)
    near = np.flatnonzero(gaps < (_CONTEXT * radius if dataset.task.tiled
                                  else np.inf))
    near = np.union1d(near[fixed_sample(len(near), most)],
                      np.flatnonzero(gaps <= radius)[:most // 10])
    rgb = 0.4 * colours.by_height(xyz[near]) + 0.6 * GREY
    rgb[gaps[near] <= radius] = colours.RED
    return [packed_points(xyz[near]), packed(rgb)]


def _examples(sources: Sequence[DomainDataset], label: int,
              radius: float) -> list[list[str]]:
    """Show a class in some of the sources' clouds."""
    found = [(source, i) for source in sources for i in np.flatnonzero(
        (source.labels.reshape(len(source), -1) == label).any(1)).tolist()]
    shapes = []
    for source, index in (found[i] for i in fixed_sample(len(found),
                                                         _EXAMPLES)):
        rows = np.flatnonzero(source.drawn_labels(index) == label)
        shapes.append(_shape(source, index, rows[len(rows) // 2], radius,
                             _SHOWN))
    return shapes


def render_questions(table: Path, found: Any, target: DomainDataset,
                     sources: Sequence[DomainDataset], radius: float) -> str:
    """Give the page for a table, whose rows are the ``Candidates`` found."""
    with open(table, newline='', encoding='utf-8') as file:
        columns, *rows = csv.reader(file)
    classes = target.classes
    likely = np.argsort(-found.scores[:, :len(classes)])[:, :_LIKELY]
    most = max(_SHOWN, min(_ASKED, 800_000 // len(rows)))
    return render('ask.html', name=table.name, regions=bool(radius), data=dict(
        key=hashlib.sha256(table.read_bytes()).hexdigest()[:16],
        name=printable(table.name), columns=columns, rows=rows,
        classes=list(map(printable, classes)), likely=likely.tolist(),
        chances=(100 * np.take_along_axis(found.scores, likely, 1)).round(
            ).astype(int).tolist(),
        shapes=[_shape(target, cloud, row, radius, most)
                for cloud, row in zip(found.clouds, found.rows, strict=True)],
        examples={label: _examples(sources, label, radius)
                  for label in np.unique(likely).tolist()}))
