"""Which selector each OS-DAS config runs."""
import pytest
import torch
from mmdet3d.registry import TASK_UTILS

from mmdas.apis.compare.plan import make_plan
from mmdas.engine import Evidence, build_config
from tests.common import ROOT

PAIRS = sorted(ROOT.glob('configs/osdas/pointda_*2*.py'))


def selector(*args):
    return TASK_UTILS.build(build_config(*args).stages.phase2.selector)


@pytest.mark.parametrize('pair', PAIRS, ids=lambda path: path.stem)
def test_the_benchmarks_do_not_label_a_known_class_s_border_unknown(pair):
    sure, border, neither = [.98, .01, .01], [.5, .01, .49], [.02, .02, .96]
    labels = selector(pair)(Evidence(torch.tensor([sure, border, neither])))
    assert labels.tolist() == [0, 0, 2]


@pytest.mark.parametrize('preset', ['small', 'full'])
def test_the_literal_threshold_is_0_8_and_rises_by_0_01(preset):
    select = selector(PAIRS[0], 'os-das-literal', preset)
    scores = torch.tensor([[.825, .1, .075], [.1, .795, .105], [.4, .2, .4]])
    assert [select(Evidence(scores, circle)).tolist()
            for circle in (0, 2, 3)] == [[0, -1, 2], [0, -1, 2], [-1, -1, 2]]


def test_the_published_figure_comes_with_the_change_of_selector():
    plan = make_plan('pointda-open')
    assert 'os-das-literal' in plan.departures['os-das']
    assert plan.published['os-das-literal'] == plan.published['os-das']
