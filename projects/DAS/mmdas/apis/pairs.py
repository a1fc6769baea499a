"""From folders, or a model and a folder, to the config of a run."""
import os
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from mmengine.config import Config

from ..datasets import Domain
from ..datasets.folders import listing_once
from ..engine import build_config
from ..engine.config_files import CONFIGS, read_config
from ..engine.device import choose_device
from ..engine.model_file import adopt_model, read_model_file
from ..engine.settings import dataset_configs, set_classes
from ..errors import MMDASError
from ..planning import Choices, Plan, Profile
from ..planning.scenes import plan_scenes, scene_grid
from ..planning.sources import choices_of, plan_sources
from ..planning.unseen import plan_unseen
from ..tasks import OBJECTS, PARTS, SCENES, Task, get_task
from .answering import recipe, with_answers
from .checks import load_checked, source_classes
from .labels import label_domains, refuse_nested_sources

Paths = str | Path | Sequence[str | Path]
_TASKS = dict(objects=OBJECTS, parts=PARTS, scenes=SCENES)


def default_preset(device: str | None = None, published: bool = False) -> str:
    """Choose ``full`` for a ``published`` table on a GPU, and otherwise
    ``small``, the size at which the default method has been measured."""
    if published and choose_device(device).type == 'cuda':
        return 'full'
    print('The small preset is used; --preset full gives the published size.')
    return 'small'


def listed(paths: Paths) -> list[str | Path]:
    """Give one path or several as a list."""
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _domain(path: str | Path, **options: object) -> dict:
    given = {key: value for key, value in options.items() if value is not None}
    return dict(name=os.path.abspath(os.path.expanduser(path)), **given)


def _data_config(source: dict | None, target: dict, task: str,
                 classes: Sequence[str], open_set: bool,
                 **options: object) -> Config:
    name = 'folders_scene' if get_task(task).tiled else 'folders'
    cfg = read_config(CONFIGS / f'_base_/datasets/{name}.py')
    # The Runner saves its config under the name of the file.
    cfg = Config(cfg.to_dict(), cfg.text, filename='config.py')
    cfg.task = task
    cfg.train_dataloader.dataset.update(source=source, target=target)
    cfg.val_dataloader.dataset.domain = source
    cfg.test_dataloader.dataset.domain = target
    for dataset in dataset_configs(cfg):
        dataset.update(options, task=task)
    set_classes(cfg, list(classes), open_set)
    return cfg


def _drop_validation(cfg: Config) -> None:
    cfg.val_dataloader = cfg.val_evaluator = cfg.val_cfg = None


def _plans(sources: list[Domain], target: Domain, names: list[str],
           chosen: Choices, unseen: bool) -> list[Plan]:
    """Make a plan for each source; the first also has the target's part."""
    task = target.task
    if task.tiled:
        return plan_scenes(sources, None if unseen else target, names, chosen)
    profiles = [Profile.of(source, names) for source in sources]
    if not unseen:
        return plan_sources(profiles, Profile.of(target), chosen,
                            task.labels_points)
    first = plan_unseen(profiles[0], choices_of(chosen, 0), task.labels_points)
    same = replace(chosen, pose=first.scanner.get('pose'),
                   keep_size=bool(first.size),
                   edges=first.source.get('edges', False))
    return [first, *(plan_unseen(x, choices_of(same, i), task.labels_points)
                     for i, x in enumerate(profiles[1:], 1))]


def _keep_classes(sources: list[Domain], targets: dict[str, Domain],
                  classes: Sequence[str] | None,
                  known: Sequence[str] | None) -> list[str]:
    """Drop the clouds of other classes, and name those that are learnt."""
    names = source_classes(sources, targets['test'], classes, known)
    for domain in sources:
        domain.keep_classes(names)
    if classes:
        for domain in targets.values():
            domain.keep_classes(classes)
    return names


def _follow(plans: list[Plan], sources: list[dict],
            targets: list[dict]) -> Plan:
    """Write the plans into the domains' configs. Give the first, with what
    the others say besides."""
    first = plans[0]
    for config, own in zip(sources, plans, strict=True):
        config.update(own.source, **dict(scanner=own.scanner)
                      if own.scanner else {})
    for config in targets:
        config.update(first.target | first.sensor)
    return replace(first, lines=[
        line if all(line in x.lines for x in plans) else
        f'{Path(source["name"]).name}: {line}'
        for plan, source in zip(plans, sources, strict=True)
        for line in plan.lines
        if plan is first or not all(line in x.lines for x in plans)])


@listing_once()
def pair_config(source: Paths,
                target: str | Path | None,
                method: str | None = None,
                preset: str | None = None,
                classes: Sequence[str] | None = None,
                known: Sequence[str] | None = None,
                bin_columns: int | None = None,
                skip_bad: bool = False,
                labels: str | Path | None = None,
                label_field: str | None = None,
                class_map: str | Path | None = None,
                answers: Paths = (),
                no_target: bool = False,
                near: Path | None = None,
                **settings: Any) -> Config:
    """Check one or more sources and a target, and build a run's config.

    The arguments are the options of ``mmdas adapt``. With ``no_target``, any
    target is only scored. An earlier run for ``answers`` to continue is also
    looked for beside the folder ``near``. ``settings`` are the ``Choices``,
    such as ``target_up``, and the arguments of ``build_config``, such as
    ``epochs``, ``points`` and ``cfg_options``.
    """
    method = method or ('os-das-plus' if known else 'das-plus')
    preset, unseen = preset or default_preset(), no_target or target is None
    chosen = Choices(**{f.name: settings.pop(f.name, None)
                        for f in fields(Choices)})
    _refuse_misfits(chosen, len(listed(source)), unseen, answers or known)
    ours = [_domain(path, up=choices_of(chosen, i).source_up)
            for i, path in enumerate(listed(source))]
    theirs = [_domain(target, up=chosen.target_up)] if target else []
    options: dict = dict(bin_columns=bin_columns, skip_bad=skip_bad)

    def configure(task: Task, names: Sequence[str]) -> Config:
        more = {f'source{i}': dict(x, role='source')
                for i, x in enumerate(ours[1:], 2)}
        data = _data_config(ours[0], dict(ours[0]) if unseen else theirs[0],
                            task.name, names, bool(known), only=classes,
                            **options)
        data.train_dataloader.dataset.update(
            dict(domains=more) if more else {})
        return build_config(data, method, preset, **settings)

    grid = None if labels else scene_grid(
        ours, None if unseen else theirs[0], chosen, bin_columns, label_field)
    task = SCENES if grid else _TASKS.get(chosen.task or '')
    # The labels decide the task, and the task the number of points.
    wanted = configure(task or OBJECTS, []).train_dataloader.dataset
    reading: dict = dict(num_points=wanted.num_points, bin_columns=bin_columns)
    if grid:
        options['grid'] = reading['grid'] = grid
    label_domains(ours, theirs, labels, label_field, class_map, **reading)
    task = task or Domain(split='train', skip_bad=True, **reading,
                          **ours[0]).task
    if task.name != wanted.task:
        wanted = configure(task, []).train_dataloader.dataset
    loaded = load_checked(
        [*((x, ('train', 'val')[:2 - task.tiled]) for x in ours),
         *((x, ('train', 'val', 'test')) for x in theirs)],
        num_points=wanted.num_points, fields=wanted.get('fields', ()),
        task=task.name, **options)
    sources = [splits['train'] for splits in loaded[:len(ours)]]
    targets = loaded[-1] if theirs else dict(train=sources[0], test=sources[0])
    for domain in sources if theirs else ():
        refuse_nested_sources(domain, targets['test'], **reading)
    names = _keep_classes(sources, targets, classes, known)
    plan = _follow(_plans(sources, targets['train'], names, chosen, unseen),
                   ours, theirs)
    if (plan.points or 0) >= wanted.num_points:
        plan.points = None
    options |= {key: value for key in ('size', 'codes')
                if (value := getattr(plan, key))}
    settings['plan'] = plan.settings()
    cfg = configure(task, names)
    cfg.decisions = asdict(plan)
    if not len(loaded[0].get('val', ())):
        _drop_validation(cfg)
    if unseen:
        cfg = _without_target(cfg, plan, theirs, settings.get('epochs'))
    cfg.recipe = recipe(cfg)
    return (with_answers(cfg, listed(answers), bool(known), near)
            if answers else cfg)


def _refuse_misfits(chosen: Choices, sources: int, unseen: bool,
                    about_target: object) -> None:
    if chosen.task not in (None, *_TASKS):
        raise MMDASError(
            f'--task {chosen.task} must be one of {list(_TASKS)}.')
    if unseen and about_target:
        raise MMDASError('--answers and --known are about a target. Give one, '
                         'or leave them out.')
    if chosen.sensor and not unseen:
        raise MMDASError('--sensor describes a target that is not there. Add '
                         '--no-target, or leave it out.')
    for name in ('source_up', 'source_unit'):
        if (getattr(chosen, name) or '').count(',') + 1 not in (1, sources):
            raise MMDASError(f'--{name.replace("_", "-")} needs one value, or '
                             f'one for each of the {sources} source(s).')


def _without_target(cfg: Config, plan: Plan, scored: list[dict],
                    epochs: int | None) -> Config:
    """Keep the stages that need no target. Virtual scans stand in for one."""
    cfg.train_dataloader.dataset.sensor = plan.sensor
    cfg.stand_in = not scored
    if scored:
        cfg.test_dataloader.dataset.domain = scored[0]
    _drop_validation(cfg)
    cfg.stages = {name: stage for name, stage in cfg.stages.items()
                  if stage and set(stage['objectives']) == {'source'}}
    if not cfg.stages:
        raise MMDASError(f'{cfg.method.name} needs a target in every stage. '
                         'With --no-target, choose das-plus or source-only.')
    return build_config(cfg, epochs=epochs)


@listing_once()
def model_config(model: str | Path,
                 target: str | Path,
                 method: str | None = None,
                 classes: Sequence[str] | None = None,
                 target_up: str | None = None,
                 target_unit: str | None = None,
                 bin_columns: int | None = None,
                 skip_bad: bool = False,
                 label_field: str | None = None,
                 class_map: str | Path | None = None,
                 epochs: int | None = None,
                 seed: int | None = None,
                 device: str | None = None,
                 cfg_options: dict | None = None,
                 answers: Paths = ()) -> Config:
    """Build the config of a method's pseudo-label stage alone, on a model.

    The arguments are the options of ``mmdas adapt --from``. The up axis and
    the unit default to those of the model's earlier target.
    """
    meta = read_model_file(model)['meta']
    data = meta['dataset_meta']
    settings = data['preprocessing']
    domain = _domain(target, up=target_up or settings['up'],
                     unit=target_unit or settings['unit'])
    print(f'The up axis of the target is taken as {domain["up"]}.')
    options: dict = dict(bin_columns=bin_columns or settings['bin_columns'],
                         skip_bad=skip_bad)
    label_domains([], [domain], None, label_field, class_map,
                  num_points=settings['num_points'],
                  bin_columns=options['bin_columns'],
                  grid=settings.get('grid'))
    load_checked([(domain, ('train', 'val', 'test'))], **options, **{
        key: value for key, value in settings.items()
        if key not in (*domain, *options)})
    names = data['classes'][:len(data['classes']) - data['open_set']]
    plan = Plan(target=settings | domain, size=settings['size'],
                grid=settings.get('grid'))
    cfg = build_config(
        _data_config(None, domain, data['task'], names, data['open_set'],
                     only=classes, **options),
        method or 'das-plus', meta['preset'], seed=seed, device=device,
        plan=plan.settings())
    _drop_validation(cfg)
    alone = cfg.method.get('without_source', {})
    stages = {name: {**stage, **alone.get(name, {}), 'adapters': True,
                     'after': None}
              for name, stage in cfg.stages.items() if stage}
    cfg.stages = {name: stage for name, stage in stages.items()
                  if list(stage['objectives']) == ['pseudo']}
    if not cfg.stages:
        raise MMDASError(f'{method} needs source data in every stage. With '
                         '--from, choose das-plus, das, spl or os-das.')
    objectives = dict(pseudo=cfg.model.objectives.pseudo)
    adopt_model(cfg, meta)
    cfg.model.update(neck=None, objectives=objectives)
    cfg.start_from = os.path.abspath(model)
    cfg = build_config(cfg, epochs=epochs, cfg_options=cfg_options)
    return with_answers(cfg, listed(answers)) if answers else cfg
