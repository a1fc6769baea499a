"""The hook behind ``--show-dir``."""
import copy

from mmdet3d.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn

from ..datasets import DomainDataset
from ..engine.prediction import Predictions, predict_dataset
from ..engine.ranks import unwrap
from ..engine.stages import parse_stages
from ..errors import MMDASError
from ..models import TaskModel
from ..models.layers import Adapter
from . import examples, probes
from .visualizer import CloudVisualizer


def _sampling_backbone(runner: Runner) -> nn.Module:
    """Copy the backbone, with its adapters as they were for the neck."""
    backbone = copy.deepcopy(unwrap(runner.model).backbone)
    stages = parse_stages(runner.cfg.stages) if 'stages' in runner.cfg else []
    sampling = [stage for stage in stages if stage.sampling]
    for module in backbone.modules():
        if sampling and isinstance(module, Adapter):
            module.turn(sampling[-1].adapters)
    return backbone


@HOOKS.register_module()
class CloudVisualizationHook(Hook):
    """Write the report's figures for a test run, as PNG files.

    Args:
        out_dir (str): The folder for them.
    """

    def __init__(self, out_dir: str) -> None:
        self.out_dir = out_dir

    def before_test_epoch(self, runner: Runner) -> None:
        if not (isinstance(unwrap(runner.model), TaskModel)
                and isinstance(runner.test_dataloader.dataset, DomainDataset)):
            raise MMDASError(
                '--show-dir draws only the models and datasets of MMDAS. For '
                "others, use mmdet3d's tools/test.py.")
        if unwrap(runner.model).task.tiled:
            raise MMDASError('--show-dir draws objects and parts. For scenes, '
                             'see report.html, or use `mmdas predict`.')
        if not isinstance(runner.visualizer, CloudVisualizer):
            raise MMDASError(
                f'--show-dir cannot draw with a '
                f'{type(runner.visualizer).__name__}. Set '
                "`visualizer.type='CloudVisualizer'`.")

    def after_test_epoch(self, runner: Runner, metrics: object = None) -> None:
        target = predict_dataset(unwrap(runner.model),
                                 runner.test_dataloader.dataset)
        if runner.rank == 0:
            self._draw(runner, target)

    def _draw(self, runner: Runner, target: Predictions) -> None:
        from .figures import class_charts, feature_chart

        model, domains = unwrap(runner.model), dict(Target=target)
        classes = runner.test_dataloader.dataset.metainfo['classes']
        figures = [*class_charts(target, classes),
                   feature_chart({'Features (t-SNE)': domains}, classes),
                   examples.least_confident(target, classes),
                   *examples.labelled_points(target, None, classes)]
        if probes.has_choice(model):
            figures.append(probes.kept_points(
                model, _sampling_backbone(runner), domains, classes))
        for figure in figures:
            runner.visualizer.add_figure(figure, self.out_dir)
        runner.logger.info(f'Wrote {len(figures)} figures to {self.out_dir}')
