"""The hook that pseudo-labels streams, at the start of each circle."""
import torch
from mmdet3d.registry import HOOKS, TASK_UTILS
from mmengine.runner import Runner

from ..datasets.streams import Selection
from .pseudo_labels import pseudo_label
from .ranks import unwrap
from .stage_hook import StageHook
from .stages import Moment


@HOOKS.register_module()
class SelfPacedPseudoLabelHook(StageHook):
    """:class:`StageHook`, whose stages may pseudo-label in circles.

    The model needs no method of ours: one without objectives trains by its
    own loss, on the pseudo-labelled target where a stage has a selector and
    else on the source.

    Args:
        stages (dict, optional): See :class:`StageHook`.

    Attributes:
        circles (list[dict]): For each circle and stream so far, its
            ``stage``, first ``epoch`` and pseudo-label ``counts`` by class.
    """

    selects = True

    def __init__(self, stages: dict | None = None) -> None:
        super().__init__(stages)
        self.circles: list[dict] = []
        self._selections: dict[str, Selection] = {}
        self._saved: dict | None = None

    def before_train(self, runner: Runner) -> None:
        if runner.epoch and self._saved:  # Resumed, not merely loaded.
            self.circles = self._saved['circles']
            self._selections = {
                stream: Selection(*(x and [row.numpy() for row in x]
                                    for x in parts))
                for stream, parts in self._saved['selections'].items()
            }
        super().before_train(runner)

    def selections(self, runner: Runner,
                   moment: Moment) -> dict[str, Selection]:
        if moment.circle_epoch == 0:
            declared = runner.train_dataloader.dataset.streams
            self._selections = {
                stream: self._select(runner, moment, stream)
                for stream in sorted(self.streams)
                if declared[stream].labels == 'selector'
            }
        return self._selections

    def _select(self, runner: Runner, moment: Moment,
                stream: str) -> Selection:
        """Pseudo-label a stream, and record what was chosen."""
        loader = runner.train_dataloader
        self.reseed(runner)
        selection, counts = pseudo_label(
            unwrap(runner.model), loader.dataset, stream,
            TASK_UTILS.build(moment.stage.selector_of(stream)), moment.circle,
            4 * loader.batch_size)
        self.circles.append(dict(stage=moment.stage.name, stream=stream,
                                 epoch=runner.epoch, counts=counts))
        chosen = sum(bool(x.max() >= 0) for x in selection.labels)
        message = (f'Circle {moment.circle + 1}/{len(moment.stage.circles)}: '
                   f'pseudo-labelled {chosen} of {len(selection.labels)} '
                   f'{loader.dataset.streams[stream].domain} clouds')
        if chosen < 2:
            runner.logger.warning(
                f'{message}, too few to learn from, so the pseudo-labels '
                'change nothing in this circle.')
        else:
            runner.logger.info(f'{message}; labels per class: {counts}.')
        return selection

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # Weights from the middle of a circle cannot reproduce its selection.
        checkpoint['pseudo_labels'] = dict(circles=self.circles, selections={
            stream: [None if x is None else list(map(torch.as_tensor, x))
                     for x in selection]
            for stream, selection in self._selections.items()
        })

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._saved = checkpoint.get('pseudo_labels')
