"""Gather what the report of a finished run shows."""
from pathlib import Path

from ..datasets import DomainDataset
from ..datasets.draws import Draws
from ..engine.prediction import Predictions, predict_dataset
from ..files import output
from ..models import TaskModel
from ..visualization import examples, probes
from ..visualization.gallery import Gallery
from ..visualization.predicted import MAP_CLOUDS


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


def write_run_report(path: Path, result: dict, model: TaskModel,
                     earlier: TaskModel | None, source: DomainDataset | None,
                     after: Predictions, before: Predictions | None) -> None:
    """Write ``report.html``.

    Args:
        path (Path): Where to write.
        result (dict): The contents of ``result.json``.
        model (TaskModel): The final model.
        earlier (TaskModel, optional): The model before the last stage.
        source (DomainDataset, optional): The source's training clouds.
        after (Predictions): The final model's output for the target.
        before (Predictions, optional): The earlier model's output.
    """
    drawn = Draws(source, MAP_CLOUDS) if source else None
    now = _domains(model, drawn, after)
    then = _domains(earlier, drawn, before) if earlier and before else {}
    # Here, so that importing the package loads no plotting library.
    from ..visualization import figures
    from ..visualization.page import render_page

    classes = result['classes']
    target, old_target = now['Target'], then.get('Target')
    maps = ({'Before self-training': then, 'After self-training': now}
            if then else {'Final model': now})
    page = render_page(result, target, old_target, [
        examples.samples(now, classes),
        *examples.labelled_points(target, old_target, classes),
        *figures.class_charts(target, old_target, classes),
        *_inner_workings(model, earlier, now, classes),
        figures.feature_chart(maps, classes),
        examples.least_confident(target, classes),
        *figures.training_charts(result, target.task.things),
    ])
    with output(path, None) as partial:
        partial.write_text(page, encoding='utf-8')
