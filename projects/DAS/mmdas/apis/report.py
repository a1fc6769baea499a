"""Gather what the report of a finished run shows."""
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..datasets import DomainDataset
from ..datasets.draws import Draws
from ..engine.prediction import Predictions, predict_dataset
from ..files import output
from ..models import TaskModel
from ..visualization import colours, examples, probes, sections
from ..visualization.explorer import explorer
from ..visualization.gallery import Cloud, Gallery
from ..visualization.predicted import MAP_CLOUDS
from .doubts import Doubt

_DOUBTS = 36  # The most that are pictured.


def _domains(model: TaskModel, source: Draws | None,
             target: Predictions) -> dict[str, Predictions]:
    if not source:
        return dict(Target=target)
    return dict(Source=predict_dataset(model, source, alone=True),
                Target=target)


def _inner_workings(model: TaskModel, earlier: TaskModel | None,
                    domains: dict[str, Predictions],
                    classes: list[str]) -> list[Gallery]:
    """Show the neck and the objectives, each on the backbone it knew."""
    old = (earlier or model).backbone
    return [
        *([probes.kept_points(model, old, domains, classes)]
          if probes.has_choice(model) else []),
        *(probes.illustration(
            model, model.backbone if name in model.weights else old, name,
            domains['Target'])
          for name, objective in model.objectives.items()
          if hasattr(objective, 'illustrate'))
    ]


def _doubted(doubts: Sequence[Doubt]) -> Gallery:
    return Gallery(
        'doubts', 'Source labels that seem wrong',
        f'Similar clouds speak against {len(doubts):,} of the labels. These '
        'are the plainest cases, and doubts.csv lists them all.', [
            Cloud(points := dataset.domain.dense(cloud).xyz,
                  colours.by_height(points),
                  f'Labelled {label}, looks like {suggested}', file)
            for (file, label, suggested, _), dataset, cloud in doubts[:_DOUBTS]
        ])


def _of_clouds(result: dict, model: TaskModel, earlier: TaskModel | None,
               sources: Sequence[DomainDataset], outcome: Any,
               doubts: Sequence[Doubt]) -> tuple[list, list]:
    from ..visualization.figures import feature_chart

    classes, after, before = result['classes'], outcome.after, outcome.before
    before = None if before is after else before
    drawn = Draws(sources, MAP_CLOUDS) if sources else None
    now = _domains(model, drawn, after)
    maps = ({'Before': _domains(earlier, drawn, before), 'After': now}
            if earlier and before else {'Final model': now})
    return [
        examples.samples(now, classes),
        *sections.by_class(after.scored(), before and before.scored(),
                           after.labels, classes, model.task.things),
        *examples.labelled_points(after, before, classes),
        explorer(outcome.every, classes),
        *([examples.called_unknown(after, classes)] if result['open_set']
          else []),
        examples.least_confident(after, classes),
        *([_doubted(doubts)] if doubts else [])
    ], [feature_chart(maps, classes),
        *_inner_workings(model, earlier, now, classes)]


def write_run_report(path: Path, result: dict, model: TaskModel,
                     earlier: TaskModel | None,
                     sources: Sequence[DomainDataset], outcome: Any,
                     doubts: Sequence[Doubt] = ()) -> None:
    """Write ``report.html``.

    Args:
        path (Path): Where to write.
        result (dict): The contents of ``result.json``.
        model (TaskModel): The final model.
        earlier (TaskModel, optional): The model before the last stage.
        sources (Sequence[DomainDataset]): The sources' training clouds.
        outcome (CloudOutcome | SceneOutcome): Both models on the target.
        doubts (Sequence[Doubt]): The source's labels that seem wrong.
    """
    # Here, so that importing the package loads no plotting library.
    from ..visualization.figures import training_charts
    from ..visualization.page import render_page

    classes, things = result['classes'], model.task.things
    folded: list
    if model.task.tiled:
        after, before = (outcome.scores() + [None])[:2]
        shown, folded = [
            *sections.by_class(after, before, outcome.answers, classes,
                               things),
            *sections.scene_sections(outcome.views, classes)
        ], []
    else:
        shown, folded = _of_clouds(result, model, earlier, sources, outcome,
                                   doubts)
    page = render_page(result, things, shown,
                       [*folded, *training_charts(result, things)])
    with output(path, None) as partial:
        partial.write_text(page, encoding='utf-8')
