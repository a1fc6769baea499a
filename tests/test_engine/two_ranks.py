"""Train DAS on two ranks that disagree, and write down what each saw."""
import copy
import json
import pickle
import sys
from pathlib import Path

import torch
from mmdet3d.registry import HOOKS, TASK_UTILS
from mmengine.dist import get_rank
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.nn.modules.batchnorm import _BatchNorm

from mmdas import apis
from mmdas.apis.pairs import pair_config
from mmdas.engine import prediction
from tests.common import TINY

source, target, folder = map(Path, sys.argv[1:])
seen = dict(learning_norms=[])
wrap, gather = Runner.wrap_model, prediction.all_gather_object


def replacing_norms(runner, cfg, model):
    """Do to a model what ``--sync_bn`` does, which needs GPUs."""
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, _BatchNorm):
                setattr(parent, name, copy.copy(child).train())
    return wrap(runner, cfg, model)


def weighing(rows):
    seen.update(bytes_sent=len(pickle.dumps(rows)), bytes_needed=sum(
        x.nbytes for row in rows.values() for x in row))
    return gather(rows)


@TASK_UTILS.register_module()
class AllOnRankZero:

    def __call__(self, evidence):
        labels = evidence.scores.argmax(-1)
        return torch.full_like(labels, -1) if get_rank() else labels


@HOOKS.register_module()
class Watch(Hook):

    def after_train_iter(self, runner, batch_idx, **kwargs):
        model = runner.model.module
        seen['learning_norms'].append([
            name for name, module in model.named_modules()
            if isinstance(module, _BatchNorm) and module.training])
        seen.setdefault('idle_is_trainable', any(
            p.requires_grad for p in model.objectives['idle'].parameters()))


Runner.wrap_model, prediction.all_gather_object = replacing_norms, weighing
result = apis.train(pair_config(
    source, target, 'das', 'small', source_up='z', target_up='z', epochs=3,
    cfg_options=TINY | {
        'launcher': 'pytorch', 'work_dir': str(folder / 'run'),
        'default_hooks.watch': dict(type='Watch'),
        'stages.phase2.selector': dict(_delete_=True, type='AllOnRankZero'),
        'model.objectives.idle': dict(
            type='PretextObjective', truth='cell',
            corruption=dict(type='CellDeformation'),
            head=dict(type='LinearHead', num_classes=27))}))
(folder / f'{get_rank()}.json').write_text(
    json.dumps(dict(seen, circles=result['circles'])))
