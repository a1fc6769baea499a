"""Export a model for use without torch."""
import inspect
import json
import shutil
import warnings
from pathlib import Path

import torch

from ..datasets import mismatch, preprocess
from ..engine.model_file import load_gauged
from ..errors import MMDASError
from ..files import check_replaceable, output

FILES = ('model.onnx', 'model.json', 'preprocess.py', 'mismatch.py')


def export(model: str | Path, out: str | Path) -> None:
    """Write ``FILES`` to a folder.

    The graph maps ``points`` (batch, N, 3 + F) to probabilities, ``scores``.
    ``model.json`` has their names and the settings of ``model_input``.
    """
    out = Path(out)
    check_replaceable(*(out / name for name in FILES))
    network, meta = load_gauged(model)
    if network.model.task.tiled:
        raise MMDASError(f'{model} labels scenes, on voxels that ONNX cannot '
                         'build. Use `mmdas predict` or CloudInferencer.')
    settings = meta['dataset_meta']['preprocessing']
    example = torch.rand(2, settings['num_points'],
                         3 + sum(network.model.fields.values()))
    # The tracing exporter is the one that every supported torch has.
    has_dynamo = 'dynamo' in inspect.signature(torch.onnx.export).parameters
    options: dict = dict(dynamo=False) if has_dynamo else {}
    with (output(out / 'model.onnx') as partial, torch.no_grad(),
          warnings.catch_warnings()):
        warnings.simplefilter('ignore')
        torch.onnx.export(
            network, (example, ), str(partial),
            input_names=['points'], output_names=['scores'], opset_version=17,
            dynamic_axes=dict(points={0: 'batch'}, scores={0: 'batch'}),
            **options)
    with output(out / 'model.json') as partial:
        partial.write_text(json.dumps(network.about(settings), indent=1))
    for module in (preprocess, mismatch):
        with output(out / Path(inspect.getfile(module)).name) as partial:
            shutil.copyfile(inspect.getfile(module), partial)
