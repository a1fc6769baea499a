"""What a run imports, so that the fork server pays for it once.

Nothing here may run a kernel: OpenMP's threads do not survive a fork.
"""
from importlib import import_module

import numba

for name in ('mmdas.cli', 'mmdet3d.models', 'mmdet3d.datasets',
             'mmdet3d.engine', 'mmdet3d.evaluation', 'mmdet3d.visualization',
             'torch._dynamo', 'torch.utils.tensorboard',
             'tests.test_faults.jobs'):
    import_module(name)
numba.njit(lambda: 0)()  # Loads the compiler.
