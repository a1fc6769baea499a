"""A hook for the tests, which saves each rank's final weights."""
import torch
from mmdet3d.registry import HOOKS
from mmengine.hooks import Hook


@HOOKS.register_module()
class RankProbe(Hook):

    def after_train(self, runner):
        torch.save(dict(state_dict=runner.model.module.state_dict()),
                   f'{runner.work_dir}/rank{runner.rank}.pth')
