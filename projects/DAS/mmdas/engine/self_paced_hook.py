"""The hook that pseudo-labels streams, at the start of each circle."""
import numpy as np
import torch
from mmdet3d.registry import HOOKS, TASK_UTILS
from mmengine.runner import Runner

from ..datasets.draws import Draws
from ..datasets.streams import Selection
from .guard import Ruling
from .model_file import plain
from .prediction import predict_dataset
from .pseudo_labels import pseudo_label
from .ranks import on_rank_zero, unwrap
from .review import SourceReview
from .stage_hook import StageHook
from .stages import SETTLING, Moment

_SCANS = 500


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
        ruling (Ruling, optional): What a stage's guard decided.
    """

    selects = True

    def __init__(self, stages: dict | None = None) -> None:
        super().__init__(stages)
        self.circles: list[dict] = []
        self.ruling: Ruling | None = None
        self._selections: dict[str, Selection] = {}
        # The source's labels after a review; empty if it changed none.
        self._reviewed: np.ndarray | None = None
        self._saved: dict | None = None

    def before_train(self, runner: Runner) -> None:
        if runner.epoch and self._saved:  # Resumed, not merely loaded.
            self.circles = self._saved['circles']
            if (reviewed := self._saved.get('reviewed')) is not None:
                self._reviewed = np.array(reviewed, int)
            if saved := self._saved.get('ruling'):
                self.ruling = Ruling(*saved)
            self._selections = {
                stream: Selection(*(x and [row.numpy() for row in x]
                                    for x in parts))
                for stream, parts in self._saved['selections'].items()
            }
        super().before_train(runner)

    def selections(self, runner: Runner,
                   moment: Moment) -> dict[str, Selection]:
        learnt = runner.epoch or runner.cfg.get('start_from')
        if moment.stage.review and learnt and not moment.circle_epoch:
            self._review(runner, moment)
        return self._pseudo_labels(runner, moment) | (
            dict(source=Selection(list(self._reviewed)))
            if self._reviewed is not None and len(self._reviewed) else {})

    def _review(self, runner: Runner, moment: Moment) -> None:
        pair = runner.train_dataloader.dataset
        if (self._reviewed is not None and not len(self._reviewed)
                or 'source' not in self.streams
                or (given := pair.given('source')) is None):
            return
        labels = given
        if given.min() < 0 or SourceReview.can_vote(torch.from_numpy(given)):
            self.reseed(runner)
            labels = np.array(pseudo_label(
                unwrap(runner.model), pair, 'source',
                TASK_UTILS.build(moment.stage.review), moment.circle,
                4 * runner.train_dataloader.batch_size)[0].labels)
        changed = labels != given
        self._reviewed = labels if changed.any() else labels[:0]
        runner.logger.info(
            f'Source: {(changed & (given < 0)).sum()} labels added, and '
            f'{(changed & (given >= 0)).sum()} changed.')

    def _pseudo_labels(self, runner: Runner,
                       moment: Moment) -> dict[str, Selection]:
        pair, stage = runner.train_dataloader.dataset, moment.stage
        served = [stream for stream in sorted(self.streams)
                  if pair.streams[stream].labels == 'selector']
        if stage.guard and not moment.stage_epoch:
            self.ruling = self._rule(runner, stage.guard, sum(stage.circles))
        if stage.guard and self.ruling and not self.ruling.kept:
            stage.restart = False
            if sum(stage.circles) < SETTLING and 'answers' not in self.streams:
                # It would only be shaken.
                stage.lr = 0
            return {stream: Selection([]) for stream in served}
        if moment.circle_epoch == 0:
            self._selections = {stream: self._select(runner, moment, stream)
                                for stream in served}
        return self._selections

    @property
    def self_training(self) -> dict | None:
        """Whether the weights have learnt from pseudo-labels (``kept``) and
        the ``reason``; None if the method has none."""
        always = Ruling(True, 'this method always uses it')
        ruling = self.ruling or (always if self.circles else None)
        return ruling and ruling._asdict()

    def _rule(self, runner: Runner, guard: dict, epochs: int) -> Ruling:
        pair, model = runner.train_dataloader.dataset, unwrap(runner.model)
        scores = predict_dataset(model, pair.unlabelled('target')).scores
        scanned = pair.sources and all(x.scanner for x in pair.sources)

        def scans() -> np.ndarray:
            return predict_dataset(model, Draws(pair.sources, _SCANS),
                                   alone=True).scores

        known = scores[:, :scores.shape[1] - pair.metainfo['open_set']]
        ruling = on_rank_zero(lambda: TASK_UTILS.build(guard)(
            known, epochs, scans if scanned else None))
        runner.logger.info(f'Self-training is {"on" if ruling.kept else "off"}'
                           f': {ruling.reason}.')
        return ruling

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
        message = (f'Round {moment.circle + 1}/{len(moment.stage.circles)}: '
                   f'pseudo-labelled {chosen} of {len(selection.labels)} '
                   f'{loader.dataset.streams[stream].domain} clouds')
        if chosen < 2:
            runner.logger.warning(
                f'{message}, too few to learn from, so the pseudo-labels '
                'change nothing in this round.')
        else:
            runner.logger.info(f'{message}; labels per class: {counts}.')
        return selection

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # Weights from the middle of a circle cannot reproduce its selection.
        selections = {
            stream: [None if x is None else list(map(torch.as_tensor, x))
                     for x in selection]
            for stream, selection in self._selections.items()
        }
        checkpoint['pseudo_labels'] = dict(
            circles=self.circles, selections=selections,
            ruling=list(self.ruling or ()), reviewed=plain(self._reviewed))

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._saved = checkpoint.get('pseudo_labels')
