"""Fill the report's template."""
import base64
from collections.abc import Sequence

import jinja2
import numpy as np

from ..engine.prediction import Predictions
from . import colours, summary
from .figures import Chart
from .gallery import ELEVATION, HEADING, Cloud, Gallery
from .render import to_svg
from .text import printable


def _pack(cloud: Cloud) -> str:
    """Encode x, y, z, red, green and blue as one byte each, in base64."""
    columns = np.hstack([(cloud.points + 1) / 2, cloud.colours])
    data = (255 * np.nan_to_num(columns).clip(0, 1)).round().astype(np.uint8)
    return base64.b64encode(data.tobytes()).decode()


def render_page(result: dict, after: Predictions, before: Predictions | None,
                sections: Sequence[Chart | Gallery]) -> str:
    """Give the report as one HTML text that refers to no other file.

    Args:
        result (dict): The contents of ``result.json``.
        after (Predictions): The final model's output for the target.
        before (Predictions, optional): The same before self-training.
        sections (Sequence[Chart | Gallery]): What follows the summary.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, 'assets'), autoescape=True,
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True,
        finalize=lambda x: printable(x) if type(x) is str else x)
    environment.filters.update(svg=to_svg, pack=_pack, css=colours.css)
    environment.tests['chart'] = lambda section: isinstance(section, Chart)
    return environment.get_template('report.html').render(
        result=result, heading=summary.heading(result),
        tiles=summary.tiles(result, after), has_before=bool(before),
        facts=summary.facts(result), sections=sections,
        camera=dict(heading=HEADING, elevation=ELEVATION))
