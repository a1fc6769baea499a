"""Gather what the report of a finished run shows."""
from pathlib import Path

from mmengine.dist import is_main_process

from ..datasets import DomainDataset
from ..datasets.sampler import fixed_sample
from ..files import atomic
from ..models import TaskModel
from ..visualization import examples, probes
from ..visualization.gallery import Gallery
from ..visualization.predicted import MAP_CLOUDS, Predicted
from .outcome import Outcome


def _domains(model: TaskModel, source: DomainDataset | None,
             target: Outcome) -> dict[str, Predicted]:
    """Predict as much of the source as is shown; every rank must call this."""
    outcomes = {}
    if source:
        shown = fixed_sample(len(source), MAP_CLOUDS)
        outcomes['Source'] = Outcome.of(model, source, shown)
    return {
        name: Predicted.of(o.dataset, o.indices, o.scores, o.features)
        for name, o in dict(outcomes, Target=target).items()
    }


def _inner_workings(model: TaskModel, earlier: TaskModel | None,
                    domains: dict[str, Predicted],
                    classes: list[str]) -> list[Gallery]:
    """Show the neck and the objectives, each on the backbone it knew."""
    old = (earlier or model).backbone
    return [
        probes.kept_points(model, old, domains, classes)
        if probes.has_choice(model) else examples.samples(domains, classes),
        *(probes.illustration(
            model, model.backbone if name in model.weights else old, name,
            domains['Target'])
          for name, objective in model.objectives.items()
          if hasattr(objective, 'illustrate'))
    ]


def write_run_report(path: Path, result: dict, model: TaskModel,
                     earlier: TaskModel | None, source: DomainDataset | None,
                     after: Outcome, before: Outcome | None) -> None:
    """Write ``report.html``. Every rank must call this; rank 0 writes.

    Args:
        path (Path): Where to write.
        result (dict): The contents of ``result.json``.
        model (TaskModel): The final model.
        earlier (TaskModel, optional): The model before the last stage.
        source (DomainDataset, optional): The source's training clouds.
        after (Outcome): The final model's output for the target.
        before (Outcome, optional): The earlier model's, for the same clouds.
    """
    now = _domains(model, source, after)
    then = _domains(earlier, source, before) if earlier and before else {}
    if not is_main_process():
        return
    # Here, so that importing the package loads no plotting library.
    from ..visualization import figures
    from ..visualization.page import render_page

    classes = result['classes']
    target, old_target = now['Target'], then.get('Target')
    maps = ({'Before phase 2': then, 'After phase 2': now}
            if then else {'Final model': now})
    page = render_page(result, target, old_target, [
        *([examples.parts(target, old_target, classes)]
          if target.per_point else []),
        *figures.class_charts(target, old_target, classes),
        *_inner_workings(model, earlier, now, classes),
        figures.feature_chart(maps, classes),
        examples.least_confident(target, classes),
        *figures.training_charts(result, target.per_point),
    ])
    with atomic(path) as partial:
        partial.write_text(page, encoding='utf-8')
