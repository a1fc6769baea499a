"""The small record of each finished run, and when it still counts."""
import ast
import functools
import hashlib
import importlib.util
import json
from pathlib import Path

from filelock import FileLock
from mmdet3d.registry import DATASETS
from mmengine.config import Config

from ...engine.identity import SETTINGS, identity
from ...errors import MMDASError
from ...files import atomic, decode
from .plan import Cell

_KEPT = ('metrics', 'metrics_before', 'estimated_accuracy',
         'calibration_error', 'per_class', 'wall_time', 'device', 'versions',
         'task')
_TRAINING_CODE = ('ops', 'models', 'datasets', 'engine', 'evaluation',
                  'tasks')


def _hash(value: object) -> str:
    text = json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _statements(path: Path) -> str:
    """Read a module without its comments, docstrings and layout."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None:]
    return ast.unparse(tree)


@functools.cache
def _code_hash(*modules: str) -> str:
    package = Path(__file__).parents[2]
    paths = [path for part in _TRAINING_CODE
             for path in sorted((package / part).rglob('*.py'))]
    specs = (importlib.util.find_spec(name) for name in modules
             if name != 'mmdas')
    paths += [Path(spec.origin) for spec in specs if spec and spec.origin]
    return _hash(list(map(_statements, paths)))


def fingerprint(cfg: Config) -> dict[str, str]:
    """Hash what decides a run's score: its ``config``, with the data in place
    of their paths, and the ``code``, users' own modules included."""
    pair = DATASETS.build(cfg.train_dataloader.dataset)
    scored = DATASETS.build(cfg.test_dataloader.dataset)
    run = identity(cfg, pair)
    # Records outlive releases, so what is hashed, and its order, must stay.
    parts = [[run[key] for key in SETTINGS], run['batch_size'], run['sampler'],
             run['dataset'], [*run['labels'].values(), scored.label_digest],
             scored.domain.store.digest]
    return dict(
        config=_hash(parts + [run['rare']] * bool(run['rare'])),
        code=_code_hash(*cfg.custom_imports.imports))


def cell_of(record: dict) -> Cell:
    """Say which run a record is of."""
    return Cell(*(record[key] for key in Cell._fields))


def read_records(path: Path) -> list[dict]:
    """Read a file with one record on each line."""
    lines = decode(path.read_bytes()).split('\n') if path.exists() else []
    try:
        records = list(map(json.loads, filter(str.strip, lines)))
        if all(record.keys() >= {*Cell._fields, 'config', 'code'}
               for record in records):
            return records
    except (ValueError, AttributeError):
        pass
    raise MMDASError(f'{path} holds something other than records of runs, so '
                     'it is left as it is. Mend it, or give another --out.')


def add_record(path: Path, cell: Cell, hashes: dict, result: dict) -> dict:
    """Record a run. Those of other settings or code stay beside it."""
    record = cell._asdict() | hashes | {key: result[key] for key in _KEPT}
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name('.lock')), atomic(path) as partial:
        partial.write_text(''.join(
            json.dumps(line, ensure_ascii=False) + '\n'
            for line in sorted([*read_records(path), record], key=cell_of)),
            'utf-8')
    return record
