import copy
import math

import pytest
import torch
import torch.nn.functional as F
from mmdet3d.registry import MODELS
from torch.testing import assert_close

from mmdas.engine import build_config
from mmdas.errors import MMDASError
from mmdas.models import DAPSNeck, G2LContrastiveLoss, PointHead, View
from mmdas.models.layers import Dropout
from tests.common import ROOT
from tools.benchmarks import textbook

from .twins import assert_same_gradients, assert_same_statistics, shaken

WEIGHTS = dict(source=0.5, g2l=0.5, rec=0.5)


def daps(config='das/pointda_m2s.py', **neck):
    cfg = build_config(ROOT / 'configs' / config, 'daps', 'small')
    cfg.model.neck.update(neck)
    cfg.model.head.update(dict(dropout=0) if 'pointda' in config else {})
    cfg.model.backbone.adapter_channels = 0
    model = shaken(MODELS.build(cfg.model))
    model.set_objectives(WEIGHTS, sampling=True)
    return model


def batch(n=40):
    source, target = torch.randn(2, 4, n, 3).double()
    return dict(source=View(source, torch.tensor([0, 3, 9, 3])),
                target=View(target))


def backbone_inputs(model, batch):
    seen = []
    model.backbone.register_forward_pre_hook(lambda m, x: seen.append(x[0]))
    model(batch, mode='loss')
    return seen


def test_a_whole_step_matches_the_textbook():
    fast = daps()
    slow = textbook.DAPS(fast)
    inputs = batch()
    source, target = inputs.values()
    actual = sum(fast(inputs, mode='loss').values())
    expected = slow(source.points, source.labels, target.points)
    assert_close(actual, expected)
    actual.backward()
    expected.backward()
    assert_same_gradients(fast, slow)
    assert_same_statistics(fast, slow)


def test_the_published_passes_have_1024_921_and_828_points():
    neck = DAPSNeck()
    assert (neck.num_kept(1024), neck.num_kept(921)) == (921, 828)


@pytest.mark.parametrize('mode', ['score', 'farthest', 'random'])
@pytest.mark.parametrize('stages, ratio, sizes', [
    (0, 0.9, [50]), (3, 0.7, [50, 35, 24, 16]), (1, 0.58, [50, 29])])
def test_each_pass_takes_distinct_points_of_the_last(mode, stages, ratio,
                                                     sizes):
    model = daps(mode=mode, num_stages=stages, keep_ratio=ratio)
    passes = [set(map(tuple, x[0].tolist()))
              for x in backbone_inputs(model, batch(50))[::2]]
    assert list(map(len, passes)) == sizes
    assert all(b < a for a, b in zip(passes, passes[1:], strict=False))


def test_labels_follow_the_kept_points():
    model = daps('mlsp/pointsegda_faust2mit.py')
    inputs, seen = batch(), []
    model.objectives['source'].register_forward_pre_hook(
        lambda m, args: seen.append(args[1][0]))
    inputs['source'].labels = (inputs['source'].points[..., 0] > 0).long()
    model(inputs, mode='loss')
    assert [view.points.size(1) for view in seen] == [40, 36, 32]
    for view in seen:
        assert torch.equal(view.labels, (view.points[..., 0] > 0).long())


def test_a_loss_of_weight_zero_is_not_run():
    model = daps()
    assert model.set_objectives(dict(source=1, g2l=0, rec=0),
                                False) == {'source'}
    for idle in (model.neck.global_projector, model.objectives['rec']):
        idle.register_forward_hook(lambda *args: pytest.fail('it ran'))
    assert len(backbone_inputs(model, batch())) == 1


def test_statistics_can_come_from_one_stream():
    both = daps()
    alone, inputs = copy.deepcopy(both), batch()
    inputs['pseudo'] = View(inputs['target'].points + 1,
                            inputs['source'].labels)
    both.set_objectives(dict(source=1, pseudo=1), False)
    both.statistics = 'pseudo'
    alone.set_objectives(dict(pseudo=1), False)
    for model in (both, alone):
        model(inputs, mode='loss')
    assert both.head.layers[0].norm.num_batches_tracked == 1
    assert_close(both.state_dict(), alone.state_dict())


def test_a_sampled_loss_leaves_the_scores_exact():
    model = daps()
    exact, feats = model.neck, model.backbone(batch()['source'].points)
    sampled = copy.deepcopy(exact)
    sampled.loss_points = 8
    projected = sampled.project(feats)
    assert projected['level_projections'][0].shape[:2] == (4, 8)
    before = copy.deepcopy(sampled.state_dict())
    assert_close(sampled.score(projected), exact(feats)['point_scores'])
    assert_close(sampled.state_dict(), before)


@pytest.mark.parametrize('rate', [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    out = Dropout(rate)(torch.ones(301, 7, 33))
    assert (out == 0).float().mean() == pytest.approx(rate, abs=0.01)
    assert out.mean() == pytest.approx(1, abs=0.015)
    assert torch.equal(Dropout(rate).eval()(out), out)


def test_g2l_on_a_worked_example():
    code = torch.tensor([[2.0, 0], [0, 5]])
    local = torch.tensor([[[3.0, 0]], [[1, 1]]])
    expected = (math.log(1 + math.exp(-2)) + math.log(2)) / 2
    assert G2LContrastiveLoss(scale=2)([local],
                                       code) == pytest.approx(expected)
    with pytest.raises(MMDASError, match='batch_size'):
        G2LContrastiveLoss()([local[:1]], code[:1])


@pytest.mark.parametrize('training', [True, False])
def test_point_head_matches_the_textbook(training):
    fast = shaken(PointHead(5, [4, 6], 7, [8, 20, 6], dropouts=[0] * 3))
    slow = textbook.PointHead(fast.train(training)).train(training)
    levels = [torch.randn(3, 11, c).double() for c in (4, 6)]
    code = torch.randn(3, 7).double()
    actual = fast(dict(gf_points=[None, *levels], global_feat=code))
    expected = slow([x.mT for x in levels], code)
    assert_close(actual, expected)
    for out in (actual, expected):
        F.log_softmax(out, -1)[..., 0].sum().backward()
    assert_same_gradients(fast, slow)
    assert_same_statistics(fast, slow)
