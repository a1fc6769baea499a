"""Start a run from the weights of a model file."""
from collections.abc import Sequence
from typing import Any

from ..engine.model_file import predicting_weights, read_model_file
from ..engine.ranks import on_rank_zero
from ..errors import MMDASError


def _fitting(weights: dict, model: Any) -> dict:
    return {key: weights[key] for key, value in model.state_dict().items()
            if key in weights and weights[key].shape == value.shape}


def load_whole(model: Any, path: str,
               classes: Sequence[str] = ()) -> None:
    """Load all that a model file predicts with, and whatever else fits.

    Of the model's ``classes``, those that the file lacks start afresh.
    """
    contents = on_rank_zero(lambda: read_model_file(path))
    weights, own = contents['state_dict'], model.state_dict()
    known = contents['meta']['dataset_meta']['classes']
    for key in ('head.fc.weight', 'head.fc.bias') if set(known) < set(
            classes) else ():
        grown = own[key].cpu().clone()
        grown[list(map(classes.index, known))] = weights[key]
        weights[key] = grown
    predicting_weights(weights, model, path)
    left = model.load_state_dict(_fitting(weights, model), strict=False)
    if any(key.startswith('neck.') for key in left.missing_keys):
        model.neck = None


def load_what_fits(model: Any, path: str, classes: list[str]) -> str:
    """Load each layer of a model file that has the same name and shapes.

    Returns:
        str: What was loaded, and what was left.
    """
    contents = on_rank_zero(lambda: read_model_file(path))
    weights = _fitting(contents['state_dict'], model)
    # Outputs of the same number are not the same classes.
    if contents['meta']['dataset_meta'].get('classes') != classes:
        weights = {key: x for key, x in weights.items()
                   if not key.startswith('head.fc.')}
    misfits = {key.rpartition('.')[0] for key in model.state_dict()
               if key not in weights}
    weights = {key: x for key, x in weights.items()
               if key.rpartition('.')[0] not in misfits}
    if not any(key.startswith('backbone.') and '.adapters.' not in key
               and x.dim() > 1 for key, x in weights.items()):
        theirs = contents['meta']['model']['backbone']['type']
        raise MMDASError(
            f'--init {path}: no layer of its backbone ({theirs}, '
            f'{contents["meta"]["preset"]} preset) fits this '
            f'{type(model.backbone).__name__}. Give the --backbone and '
            '--preset that it was trained with.')
    model.load_state_dict(weights, strict=False)

    def parts(keys: set[str]) -> str:
        return ', '.join(sorted({'.'.join(key.split('.')[:2])
                                 for key in keys})) or 'nothing'

    wanted, given = set(model.state_dict()), set(contents['state_dict'])
    return (f'Loaded {len(weights)} of {len(wanted)} tensors from {path}. '
            f'Left to start afresh: {parts(wanted - set(weights))}. Not used '
            f'from the file: {parts(given - set(weights))}.')
