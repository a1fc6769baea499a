"""Every command and option."""
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
)
from collections.abc import Callable, Sequence
from pathlib import Path

_UP: dict = dict(
    metavar='AXIS', choices=['x', 'y', 'z', '-x', '-y', '-z', 'none'])
_UNIT: dict = dict(choices=['m', 'cm', 'mm', 'in', 'ft'])


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(',') if name.strip()]


def _each_of(allowed: list[str]) -> Callable[[str], str]:
    def checked(text: str) -> str:
        if not _names(text) or set(_names(text)) - set(allowed):
            raise ArgumentTypeError(f'invalid choice: {text!r} (choose from '
                                    f'{", ".join(allowed)})')
        return ','.join(_names(text))

    return checked


def _seeds(text: str) -> list[int]:
    return list(map(int, _names(text)))


def _add_run(parser: ArgumentParser, single: bool = True) -> None:
    add = parser.add_argument
    if single:
        add('--method', metavar='M',
            help='a method such as das-plus or source-only, or a config')
        add('--seed', type=int, metavar='S',
            help='the random seed (default: 0)')
    add('--preset', choices=['small', 'full'],
        help='small takes minutes on a CPU; full is the published size')
    add('--epochs', type=int, metavar='N',
        help='shrink or stretch the whole schedule to N epochs')
    add('--device', metavar='D',
        help='cpu, cuda or cuda:N (default: cuda if there is a GPU)')
    add('--work-dir', metavar='DIR', help='where results go')
    add('--cfg-options', nargs='+', action='extend', default=[],
        metavar='KEY=VALUE', help='override values of the config')


def _add_network(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('--points', type=int, metavar='N',
        help='the points that the network takes of each cloud')
    add('--backbone', metavar='B',
        help='dgcnn (default), pointnet, pointnext, or a registered type')
    add('--init', metavar='MODEL',
        help='start from the weights of this model.pth that fit')


def _add_config(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('config', help='a config such as configs/das/pointda_m2s.py')
    _add_run(parser)
    add('--data-root', metavar='DIR', help='the folder of the data set')
    add('--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'],
        default='none', help='what started the processes')
    add('--local-rank', '--local_rank', type=int, default=0,
        help='set by the launcher')


def _add_reading(parser: ArgumentParser, skip: bool = True) -> None:
    parser.add_argument('--bin-columns', type=int, metavar='N',
                        help='values per point in .bin files')
    if skip:
        parser.add_argument('--skip-bad', action='store_true',
                            help='leave out unusable files and go on')


def _add_labels(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('--labels', metavar='FILE.csv',
        help='a spreadsheet with the class of each file of the source')
    add('--label-field', metavar='NAME',
        help="the field that holds the points' labels, if it has an unusual "
        'name')
    add('--class-map', metavar='FILE',
        help='a YAML file that renames, merges and ignores classes or ids')


def _add_plan(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        'the plan', 'Each of these is decided from the clouds, unless given.'
    ).add_argument
    add('--task', choices=['objects', 'parts', 'scenes'],
        help='what is labelled: whole objects, their points, or the points '
        'of tiles, sweeps or rooms')
    add('--grid', type=float, metavar='M',
        help='the width in metres of the cells that scenes are thinned to')
    add('--source-up', type=_each_of(_UP['choices']), metavar='AXIS',
        help="the source's up axis: x, y, z, -x, -y, -z, or none; for several "
        'sources, a list such as z,y')
    add('--target-up', **_UP, help="the target's up axis")
    add('--pose', choices=['upright', 'resting', 'free'],
        help='how the objects of the target stand: as in the source, as they '
        'fall on a table, or in any way')
    add('--source-unit', type=_each_of(_UNIT['choices']), metavar='UNIT',
        help="the source's unit of length, or a list such as mm,m")
    add('--target-unit', **_UNIT, help="the target's unit of length")
    add('--sensor', choices=['any', 'depth', 'lidar'],
        help='with --no-target, the kind of sensor to prepare for')
    for name, effect in (
            ('keep-size', 'let the model see sizes'),
            ('scan', 'show it one side of each source cloud'),
            ('thin', "thin the source to the target's numbers of points"),
            ('plane', 'remove the table or the ground from scans'),
            ('bleed', 'remove the background that a mask let into scans'),
            ('ground', 'let it see heights above z = 0, with sizes'),
            ('mix', 'draw more of the classes that the target is full of'),
            ('edges', 'take more of the points from outlines and holes')):
        add(f'--{name}', action=BooleanOptionalAction, help=effect)


def _add_domains(parser: ArgumentParser) -> None:
    _add_labels(parser)
    add = parser.add_argument
    add('--classes', type=_names, metavar='A,B,C',
        help='drop other classes from every domain that has labels')
    add('--known', type=_names, metavar='A,B',
        help='drop other classes from the source; in the target they count '
        'as unknown')
    _add_plan(parser)
    _add_reading(parser)


def _add_adapt(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('domains', nargs='+', metavar='DOMAIN',
        help='one or more sources, which are labelled, and then the target, '
        'whose labels are optional and only score')
    add('--no-target', action='store_true',
        help='all domains are sources: train for sensors not yet known')
    add('--answers', action='append', default=[], metavar='FILE.csv',
        help='your answers to `mmdas ask`, or target files with some points '
        'labelled; repeat for more')
    add('--from', dest='model', metavar='MODEL',
        help='adapt this model.pth, with no SOURCE')
    _add_run(parser)
    add('--resume', action='store_true', help='continue a stopped run')
    _add_network(parser)
    _add_domains(parser)


def _add_ask(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('run', type=Path, metavar='RUN', help='the folder of a finished run')
    add('--count', type=int, default=30, metavar='N',
        help='how many questions (default: 30)')
    add('--out', type=Path, default=Path('ask.csv'), metavar='FILE.csv',
        help='the table; a page to fill it in goes beside it')
    add('--check', action='store_true',
        help='draw at random, to measure the accuracy and not to train')
    add('--device',
        help='such as cpu or cuda (default: a GPU if there is one)')


def _add_predict(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('model', metavar='MODEL', help='a model.pth')
    add('paths', nargs='+', type=Path, metavar='PATH', help='files or folders')
    add('--out', type=Path, required=True, metavar='FILE.csv|DIR',
        help='a table of file,label,confidence, or a folder that also gets '
        'each file back with its labels')
    add('--min-confidence', type=float, default=0.0, metavar='P',
        help='answer "uncertain" below this probability')
    add('--no-unknown', dest='unknown', action='store_false',
        help='name a class even for an input unlike all that training saw')
    add('--split', action='store_true',
        help='cut each scan into the objects that stand on its plane')
    _add_inputs(parser)


def _add_score(parser: ArgumentParser) -> None:
    parser.add_argument('model', metavar='MODEL', help='a model.pth')
    parser.add_argument('folder', metavar='FOLDER', help='labelled clouds; '
                        'their test split, if they have one')
    _add_labels(parser)
    _add_inputs(parser)


def _add_inputs(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('--up', **_UP, help="the files' up axis (default: the target's)")
    add('--unit', **_UNIT,
        help="their unit, if the model keeps sizes (default: the target's)")
    add('--device',
        help='such as cpu or cuda (default: a GPU if there is one)')
    _add_reading(parser)


def _add_export(parser: ArgumentParser) -> None:
    parser.add_argument('model', type=Path, metavar='MODEL',
                        help='a model.pth')
    parser.add_argument('--out', type=Path, metavar='DIR',
                        help='default: model-onnx, beside the model')


def _add_demo(parser: ArgumentParser) -> None:
    parser.add_argument('--work-dir', type=Path,
                        default=Path('work_dirs/demo'), metavar='DIR',
                        help='numbered if it exists')
    parser.add_argument('--epochs', type=int, default=30, metavar='N',
                        help='epochs of each run (default: 30)')


def _add_train(parser: ArgumentParser) -> None:
    _add_config(parser)
    _add_network(parser)
    add = parser.add_argument
    add('--resume', nargs='?', const='auto', metavar='PATH',
        help='continue from a checkpoint (default: the latest)')
    add('--amp', action='store_true', help='train in mixed precision')
    add('--sync_bn', '--sync-bn', nargs='?', const='torch', default='none',
        choices=['none', 'torch'], help='pool batch norm over the GPUs')
    add('--auto-scale-lr', action='store_true',
        help='scale the learning rate with the total batch size')


def _add_test(parser: ArgumentParser) -> None:
    _add_config(parser)
    parser.add_argument('checkpoint', help='a model.pth or epoch_<n>.pth')
    parser.add_argument('--show-dir', type=Path, metavar='DIR',
                        help='write figures here')


def _add_compare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add('plan', nargs='?', metavar='PLAN',
        help='pointda, graspnet, pointsegda, another shipped plan, or a file')
    add('--pair', nargs=2, action='append', default=[],
        metavar=('SOURCE', 'TARGET'), help='your own domains; repeat for more')
    add('--methods', type=_names, metavar='A,B',
        help='rows of the plan, other methods, or your own configs')
    add('--seeds', type=_seeds, metavar='0,1,2', help='the seeds of each run')
    add('--sweep', nargs='+', action='extend', default=[], metavar='KEY=A,B',
        help='repeat each method for these values of a config key')
    _add_run(parser, single=False)
    add('--data-root', metavar='DIR', help='the folder of the data set')
    add('--out', type=Path, metavar='DIR',
        help='where records and tables go (default: the work directory)')
    add('--jobs', type=int, metavar='N', help='runs at once (default: one per '
        'GPU or core); 0 only writes the tables')
    add('--any-code', action='store_true',
        help='keep runs that were finished with another version of the code')
    _add_network(parser)
    _add_domains(parser)


def _add_data(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar='ACTION')
    check = actions.add_parser(
        'check', help='read a domain, count its classes and draw samples')
    check.set_defaults(command='data_check')
    check.add_argument('path', metavar='PATH')
    check.add_argument('--up', **_UP, default='z', help='the up axis')
    check.add_argument('--out', type=Path, metavar='FILE.png',
                       help='default: contact-sheet.png')
    _add_labels(check)
    _add_reading(check, skip=False)
    fetch = actions.add_parser(
        'download', help='fetch and unpack an official benchmark')
    fetch.set_defaults(command='data_download')
    fetch.add_argument('name', choices=['pointda', 'graspnet', 'pointsegda'])
    fetch.add_argument('--root', type=Path, default=Path('data'),
                       metavar='DIR', help='default: data')


def _build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        'mmdas', description='Domain adaptation for point clouds.')
    commands = parser.add_subparsers(required=True, metavar='COMMAND')
    for name, add_options, summary in (
        ('adapt', _add_adapt, 'train a model from two folders'),
        ('ask', _add_ask, 'choose a few target clouds for you to label'),
        ('predict', _add_predict, 'label files with a model'),
        ('score', _add_score, 'score a model on labelled files'),
        ('export', _add_export, 'write a model as ONNX'),
        ('demo', _add_demo, 'adapt from six meshes to their scans'),
        ('train', _add_train, 'train a config'),
        ('test', _add_test, 'score a checkpoint'),
        ('compare', _add_compare, 'run methods, pairs and seeds into a table'),
        ('data', _add_data, 'check or download data'),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(command=name)
        add_options(command)
    return parser


def _join_negative_axes(words: Sequence[str]) -> list[str]:
    """Turn ``--up -y`` into ``--up=-y``; argparse would see two options."""
    joined: list[str] = []
    for word in words:
        after_up = joined and joined[-1].endswith('-up')
        if after_up and word[:2] in ('-x', '-y', '-z'):
            joined[-1] += f'={word}'
        else:
            joined.append(word)
    return joined


def parse(words: Sequence[str]) -> Namespace:
    """Parse a command line, or exit with its usage."""
    parser = _build_parser()
    args, rest = parser.parse_known_args(_join_negative_axes(words))
    # argparse ends a list of positionals at the first option.
    if rest and ('domains' not in args or any(x[:1] == '-' for x in rest)):
        parser.error(f'unrecognized arguments: {" ".join(rest)}')
    if rest:
        args.domains += rest
    return args
