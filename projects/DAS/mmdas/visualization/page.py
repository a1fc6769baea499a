"""Fill the templates of the pages, which refer to no other file."""
from collections.abc import Sequence
from typing import Any

import jinja2

from . import colours, summary
from .gallery import ELEVATION, HEADING, packed, packed_points
from .text import printable


def render(template: str, **values: Any) -> str:
    """Give a page as one HTML text, in which users' text stays text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, 'assets'), autoescape=True,
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True,
        finalize=lambda x: printable(x) if type(x) is str else x)
    environment.policies['json.dumps_kwargs'] = dict(ensure_ascii=False,
                                                     separators=(',', ':'))
    environment.filters.update(packed=packed, points=packed_points,
                               css=colours.css,
                               kind=lambda x: type(x).__name__)
    return environment.get_template(template).render(
        camera=dict(heading=HEADING, elevation=ELEVATION,
                    scale=(255 * colours.SCALE).round().tolist()), **values)


def render_page(result: dict, things: str, sections: Sequence,
                details: Sequence) -> str:
    """Give the report.

    Args:
        result (dict): The contents of ``result.json``.
        things (str): What gets a label.
        sections (Sequence): What follows the summary.
        details (Sequence): What is folded away, for researchers.
    """
    from .render import to_svg

    return render('report.html', result=result, svg=to_svg,
                  heading=summary.heading(result),
                  tiles=summary.tiles(result, things),
                  facts=summary.facts(result), sections=sections,
                  details=details)
