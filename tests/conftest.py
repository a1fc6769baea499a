import os

import pytest
import torch
from mmengine.registry import init_default_scope

import mmdas  # noqa: F401


@pytest.fixture(scope='session', autouse=True)
def own_cache(tmp_path_factory):
    os.environ['MMDAS_CACHE'] = str(tmp_path_factory.mktemp('cache'))


@pytest.fixture(autouse=True)
def scope_and_seed():
    from mmengine.registry import DefaultScope
    current = DefaultScope.get_current_instance()
    if current is None or current.scope_name != 'mmdet3d':
        init_default_scope('mmdet3d')
    torch.manual_seed(0)


@pytest.fixture(scope='session')
def domains(tmp_path_factory):
    """A small synthetic source and target, as h5 folders."""
    from mmdas.datasets.synthetic import write_demo_task
    return write_demo_task(tmp_path_factory.mktemp('task'), 8, 96)
