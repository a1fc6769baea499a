"""A picture of a domain, to check before training."""
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ..datasets import Domain
from ..errors import MMDASError
from ..files import output
from ..palette import class_colours
from . import colours
from .draw_gallery import draw_gallery
from .examples import part_legend
from .gallery import Cloud, Gallery
from .predicted import spread
from .render import to_image

_MAX_CLOUDS = 120


def contact_sheet(domain: Domain) -> Gallery:
    """Choose a few clouds of each class, or some coloured by part."""
    labels = domain.task.labels(domain)
    title = 'Up is towards the top: each shape should stand on its floor'
    if domain.task.labels_points:
        palette = class_colours(len(domain.classes))
        return Gallery('contact_sheet', title, '', [
            Cloud(domain.points(i), palette[labels[i]], '',
                  domain.cloud_name(i)) for i in spread(len(domain), 18)
        ], part_legend(domain.classes))
    present, names = np.unique(labels), [*domain.classes, '(no label)']
    if len(present) > _MAX_CLOUDS:
        title += f' (the first {_MAX_CLOUDS} of {len(present)} classes)'
    count = 18 if len(present) == 1 else next(
        (n for n in (6, 3, 2) if n * len(present) <= _MAX_CLOUDS), 1)
    clouds = []
    for label in present[:_MAX_CLOUDS]:
        members = np.flatnonzero(labels == label)
        for i in members[spread(len(members), count)]:
            points = domain.points(i)
            clouds.append(Cloud(points, colours.by_height(points),
                                names[label], domain.cloud_name(i)))
    return Gallery('contact_sheet', title, '', clouds,
                   columns=6 if len(clouds) <= 36 else 12)


def write_contact_sheet(path: Path, domain: Domain) -> None:
    """Write a domain's contact sheet as a PNG file."""
    if path.suffix.lower() != '.png' or path.is_dir():
        raise MMDASError(f'The contact sheet is a PNG file, and {path} is '
                         'not. Give a name that ends in .png.')
    image = to_image(partial(draw_gallery, gallery=contact_sheet(domain)))
    with output(path) as file:
        Image.fromarray(image).save(file, 'PNG')
