"""Export a model for use without torch."""
import inspect
import json
import shutil
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from ..datasets import preprocess
from ..engine import load_model
from ..files import check_replaceable, output

FILES = ('model.onnx', 'model.json', 'preprocess.py')


class _Probabilities(nn.Module):

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, points: Tensor) -> Tensor:
        return self.model(points).softmax(-1)


def export(model: str | Path, out: str | Path) -> None:
    """Write ``model.onnx``, ``model.json`` and ``preprocess.py`` to a folder.

    The graph maps ``points`` (batch, N, 3 + F) to probabilities, ``scores``.
    ``model.json`` has the class names and the settings of ``model_input``.
    """
    out = Path(out)
    check_replaceable(*(out / name for name in FILES))
    network, meta = load_model(model)
    settings = meta['dataset_meta']['preprocessing']
    example = torch.rand(2, settings['num_points'],
                         3 + sum(network.fields.values()))
    # The tracing exporter is the one that every supported torch has.
    has_dynamo = 'dynamo' in inspect.signature(torch.onnx.export).parameters
    options: dict = dict(dynamo=False) if has_dynamo else {}
    with (output(out / 'model.onnx') as partial, torch.no_grad(),
          warnings.catch_warnings()):
        warnings.simplefilter('ignore')
        torch.onnx.export(
            _Probabilities(network).eval(), (example, ), str(partial),
            input_names=['points'], output_names=['scores'], opset_version=17,
            dynamic_axes=dict(points={0: 'batch'}, scores={0: 'batch'}),
            **options)
    with output(out / 'model.json') as partial:
        partial.write_text(json.dumps(dict(
            classes=meta['dataset_meta']['classes'], preprocessing=settings),
            indent=1))
    with output(out / 'preprocess.py') as partial:
        shutil.copyfile(preprocess.__file__, partial)
