"""What each ``mmdas`` command does; ``mmdas_command`` parses its options."""
import os
import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config, DictAction
from mmengine.dist import is_main_process

from . import apis
from .apis.compare import make_plan
from .apis.export import FILES
from .apis.labels import label_domains
from .apis.pairs import default_preset
from .apis.predict import predict_files
from .apis.results import summarize
from .apis.score import describe_scores
from .apis.work_dir import numbered
from .datasets import Domain
from .datasets.domain import describe_problems
from .datasets.download import download
from .engine import build_config
from .engine.config_files import method_files
from .engine.model_file import adopt_model, read_model_file
from .engine.runner import join_torchrun, use_mixed_precision
from .engine.settings import entries
from .errors import DataError, MMDASError
from .files import check_replaceable, is_replaceable, numbered_names
from .planning import Choices
from .planning.scenes import choose_grid, labelled_scenes


def _key_values(words: list[str]) -> dict:
    """Parse ``key=value`` words as MMEngine does."""
    if bad := [word for word in words if '=' not in word]:
        raise MMDASError(f'The config option {bad[0]!r} must be key=value.')
    parsed = Namespace()
    DictAction([], 'options')(ArgumentParser(), parsed, words)
    return parsed.options


def _config(args: Namespace, **options: Any) -> Config:
    cfg = build_config(args.config, args.method, args.preset, args.data_root,
                       seed=args.seed, device=args.device,
                       cfg_options=_key_values(args.cfg_options), **options)
    parts = [Path(args.config).stem, args.method and Path(args.method).stem,
             args.preset != 'full' and args.preset]
    default = Path('work_dirs', '-'.join(filter(None, parts)))
    cfg.work_dir = str(args.work_dir or cfg.get('work_dir') or default)
    cfg.launcher = args.launcher
    os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    return cfg


def train(args: Namespace) -> None:
    """``mmdas train``."""
    cfg = _config(args, epochs=args.epochs, points=args.points,
                  backbone=args.backbone, init=args.init)
    if args.amp:
        use_mixed_precision(cfg)
    if args.sync_bn != 'none':
        cfg.sync_bn = args.sync_bn
    if args.auto_scale_lr:
        cfg.auto_scale_lr.enable = True
    if args.resume == 'auto':
        cfg.resume = 'auto'
    elif args.resume:
        cfg.resume, cfg.load_from = True, args.resume
    apis.train(cfg)


def _refuse_overriding(cfg: Config, meta: dict, options: dict) -> None:
    """Raise for an option that the model file would overrule."""
    asked = dict(entries(cfg))
    adopt_model(cfg, meta)
    saved = dict(entries(cfg))
    for option in options:
        key = (f'test_dataloader.dataset.{option}'
               if option in ('num_points', 'fields') else option)
        if asked.get(key) != saved.get(key, asked.get(key)):
            raise MMDASError(f'The model file has {option}={saved[key]}, and '
                             'is tested as it was trained. Leave that out.')


def test(args: Namespace) -> None:
    """``mmdas test``; the method and preset default to the checkpoint's."""
    cfg = _config(args)
    if 'method' in cfg:
        meta = read_model_file(args.checkpoint)['meta']
        if meta['method'] in method_files().keys() - {cfg.method.name}:
            args.method = args.method or meta['method']
        if cfg.preset == 'full':
            args.preset = args.preset or meta['preset']
        cfg = _config(args)
        _refuse_overriding(cfg, meta, _key_values(args.cfg_options))
    cfg.resume, cfg.load_from = False, None
    if args.show_dir:
        cfg.default_hooks.visualization = dict(
            type='CloudVisualizationHook', out_dir=str(args.show_dir))
    # The Runner saves its config in the work directory, which must not
    # replace the one that training left there.
    cfg.quiet, cfg.work_dir = False, args.work_dir or f'{cfg.work_dir}/test'
    apis.test(cfg, args.checkpoint)


def _announce(result: dict) -> None:
    folder = Path(result['work_dir'])
    print(f'Target: {summarize(result)}')
    print(textwrap.fill(result['verdict'], 79, break_on_hyphens=False))
    for name in ('model.pth', 'predictions.csv', 'doubts.csv', 'report.html'):
        if (folder / name).exists():
            print(f'Wrote {folder / name}')


def _choices(args: Namespace) -> dict:
    return {field.name: getattr(args, field.name) for field in fields(Choices)}


def adapt(args: Namespace) -> None:
    """``mmdas adapt``."""
    options: dict = dict(vars(args), cfg_options=_key_values(args.cfg_options))
    del options['command']
    model, domains = options.pop('model'), options.pop('domains')
    target = None if options.pop('no_target') else domains.pop()
    if bool(model) == bool(domains) or model and not target:
        raise MMDASError('Give SOURCE and TARGET, SOURCE and --no-target, or '
                         '--from MODEL and TARGET.')
    if not model:
        return _announce(apis.adapt(domains, target, **options))
    settled = ('preset', 'known', 'points', 'backbone', 'init', 'labels',
               *_choices(args))
    for name in settled:
        if not name.startswith('target_') and options.pop(name) is not None:
            raise MMDASError(f'With --from, the model settles '
                             f'--{name.replace("_", "-")}. Leave it out.')
    _announce(apis.adapt_model(model, str(target), **options))


def ask(args: Namespace) -> None:
    """``mmdas ask``."""
    table = apis.ask(args.run, args.count, args.out, args.check, args.device)
    print(f'Answer in {table.with_suffix(".html")}, or fill in the column '
          f'`label` of {table}.\nThen add `--answers {table}` to the '
          '`mmdas adapt` command of that run.')


def predict(args: Namespace) -> None:
    """``mmdas predict``."""
    inferencer = apis.CloudInferencer(args.model, join_torchrun(args.device),
                                      args.up, args.unit, args.bin_columns,
                                      args.unknown, args.split)
    count, places = predict_files(inferencer, args.paths, args.out,
                                  args.min_confidence, args.skip_bad)
    if is_main_process():
        print(f'Wrote {" and ".join(map(str, places))}, for {count} cloud(s).')


def score(args: Namespace) -> None:
    """``mmdas score``."""
    options = vars(args).copy()
    del options['command']
    print(describe_scores(apis.score(**options)))


def export(args: Namespace) -> None:
    """``mmdas export``."""
    out = args.out or args.model.with_name(f'{args.model.stem}-onnx')
    apis.export(args.model, out)
    print(f'Wrote {", ".join(FILES)} to {out}')


def demo(args: Namespace) -> None:
    """``mmdas demo``."""
    from .datasets.demo import write_demo

    folder = numbered(args.work_dir)
    domains = write_demo(folder / 'data')
    print(f'Made six meshes, and scans in any pose: {folder / "data"}')
    # What one would do first: train on the meshes as they are.
    plain: dict = dict(source_up='z', target_up='z', pose='upright',
                       scan=False, thin=False, keep_size=False)
    results = [
        apis.adapt(*domains, folder / method, method=method, preset='small',
                   epochs=args.epochs, **options)
        for method, options in (('source-only', plain), ('das-plus', {}))
    ]
    print('\nAccuracy on the scans, whose labels no training saw:')
    for result, how in zip(results, ('on the meshes as they are',
                                     'with no option'), strict=True):
        print(f'  {result["method"]:12} '
              f'{result["metrics"]["accuracy/top1"]:.1f}%  {how}')
    print(f'Open the report: {(folder / "das-plus/report.html").resolve()}')


def compare(args: Namespace) -> None:
    """``mmdas compare``."""
    plan = make_plan(args.plan, args.pair, args.methods, args.seeds,
                     _key_values(args.sweep), classes=args.classes,
                     known=args.known, bin_columns=args.bin_columns,
                     skip_bad=args.skip_bad or None, points=args.points,
                     backbone=args.backbone, init=args.init,
                     device=args.device, labels=args.labels,
                     label_field=args.label_field, class_map=args.class_map,
                     **_choices(args))
    preset = args.preset or default_preset(args.device, bool(args.plan))
    folder = Path(args.work_dir or f'work_dirs/{plan.name}')
    failures = apis.compare(plan, preset, folder,
                            args.out or folder, args.data_root, args.epochs,
                            _key_values(args.cfg_options), args.jobs,
                            args.any_code)
    if failures:
        raise MMDASError(f'{len(failures)} run(s) failed; see above. The same '
                         'command tries them again.')


def data_check(args: Namespace) -> None:
    """``mmdas data check``."""
    from .visualization.contact_sheet import write_contact_sheet

    out = args.out or next(filter(is_replaceable, numbered_names(
        Path('contact-sheet.png'))))
    check_replaceable(out)
    own: dict = dict(name=os.path.abspath(args.path), up=args.up)
    reading: dict = dict(num_points=512, bin_columns=args.bin_columns)
    if seen := not args.labels and labelled_scenes(own, args.bin_columns,
                                                   args.label_field, False):
        reading['grid'] = choose_grid([seen])
    label_domains([own], [], args.labels, args.label_field, args.class_map,
                  checking=True, **reading)
    domain = Domain(split='all', skip_bad=True, **own, **reading)
    labels = domain.task.labels(domain)
    counts = Counter(labels.ravel().tolist())
    print(f'{len(domain.usable)} usable scene(s) in {len(domain.files)} '
          f'file(s), on a grid of {reading["grid"]:g} m; sampled cells per '
          'class:' if seen else
          f'{len(domain)} usable cloud(s) in {len(domain.files)} file(s); '
          f'{domain.task.things} per class:')
    for label, count in sorted(counts.items()):
        print(f'{count:8}  {[*domain.classes, "(no label)"][label]}')
    if len(domain) and not seen:
        low, middle, high = np.quantile(domain.store.radii, [0, 0.5, 1])
        print(f"Radius in the files' units: {low:.3g} to {high:.3g}, median "
              f'{middle:.3g}')
    if len(domain):
        write_contact_sheet(out, domain)
        print(f'Contact sheet, with {args.up} up: {out}')
    if domain.problems:
        raise DataError(describe_problems(domain.problems))


def data_download(args: Namespace) -> None:
    """``mmdas data download``."""
    print(f'{args.name} is in {download(args.name, args.root)}')
