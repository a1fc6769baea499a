"""Users' backbones: their widths are found, and their faults are named."""
import pytest
import torch
from mmdet3d.registry import MODELS
from torch import nn

from mmdas.errors import MMDASError
from mmdas.models.backbones import contract, measure
from tests.common import changed


@MODELS.register_module(force=True)
class Mine(nn.Module):
    """A fine level and a coarse one; ``edit`` rewrites the output."""

    def __init__(self, edit=dict, **declared):
        super().__init__()
        self.fine, self.coarse = nn.Linear(3, 8), nn.Linear(8, 12)
        self.norm, self.edit = nn.BatchNorm1d(8), edit
        vars(self).update(declared)

    def forward(self, points):
        fine = self.norm(self.fine(points + 0 * torch.rand(1)).mT).mT
        rows = torch.arange(points.size(1)).expand(len(points), -1) // 4
        return self.edit(dict(
            gf_points=[points, fine, self.coarse(fine[:, ::4])],
            gf_rows=[None, rows]))


@MODELS.register_module(force=True)
class Convolution(nn.Conv1d):

    def __init__(self):
        super().__init__(3, 8, 1)


def build(**backbone):
    return MODELS.build(dict(
        type='PartSegmentor', backbone=dict(type='Mine') | backbone,
        head=dict(type='PointHead', num_classes=5),
        neck=dict(type='DAPSNeck', hidden_channels=8, out_channels=8)))


def test_the_head_and_the_neck_fit_a_backbone_that_declares_nothing():
    model, points = build(), torch.randn(2, 30, 3)
    assert model(points).shape == (2, 30, 5)
    assert model.neck(model.backbone(points))['point_scores'].shape == (2, 30)


def test_measuring_leaves_no_trace():
    backbone = Mine(level_channels=(8, 12))
    backbone.coarse.eval()
    state = {k: v.clone() for k, v in backbone.state_dict().items()}
    random = torch.get_rng_state()
    assert measure(backbone, 3) == dict(
        level_channels=[8, 12], global_channels=20, in_channels=20)
    assert torch.equal(torch.get_rng_state(), random)
    assert not changed(state, backbone.state_dict())
    assert backbone.norm.training and not backbone.coarse.training


def levels(change):
    return lambda feats: dict(feats, gf_points=change(*feats['gf_points']))


@pytest.mark.parametrize('options, clause', [
    (dict(edit=lambda f: f['gf_points'][1]), 'must return a dict'),
    (dict(edit=lambda f: dict(x=1)), "needs `gf_points`.*'x'"),
    (dict(edit=levels(lambda p, a, b: [a, a, b])), 'must be the input'),
    (dict(edit=levels(lambda p, a, b: [p, a.mT, b])), 'channels first'),
    (dict(edit=levels(lambda p, a, b: [p, a, b.amax(1)])), 'a tensor'),
    (dict(edit=levels(lambda p, a, b: [p, a, b.mT])), 'into the 12 rows'),
    (dict(edit=levels(lambda p, a, b: [p, a])), 'each of the 1 levels'),
    (dict(edit=lambda f: dict(gf_points=f['gf_points'])), 'Map .* `gf_rows`'),
    (dict(edit=lambda f: dict(f, global_feat=f['gf_points'][1])), r'\(B, D\)'),
    (dict(edit=lambda f: f['typo']), "KeyError: 'typo'"),
    (dict(level_channels=[8, 16]), r'declares level_channels=\[8, 16\]'),
    (dict(global_channels=12), 'declares global_channels=12.* has 20'),
    (dict(type='Convolution'), 'takes its input channels first'),
])
def test_a_broken_clause_is_named(options, clause):
    name = options.get('type', 'Mine')
    with pytest.raises(MMDASError, match=f'backbone {name} .*{clause}'):
        build(**options)


@pytest.mark.parametrize('name', ['Mine', 'PointNet'])
def test_a_backbone_that_cannot_take_the_fields_is_named(name):
    with pytest.raises(MMDASError, match=f'{name} .*cannot take .*6 channels'):
        measure(MODELS.build(dict(type=name)), 6)


@pytest.mark.parametrize('cfg', [
    dict(type='PointNet'),
    dict(type='PointNeXt'),
    dict(type='AdapterDGCNN', gf_channels=[[8], [6], [4]], fa_channels=[9],
         nodes=dict(type='AdaptiveNodes', num_nodes=5)),
], ids=lambda cfg: cfg['type'])
def test_our_backbones_keep_the_contract_without_being_run(cfg, monkeypatch):
    backbone = MODELS.build(dict(cfg, in_channels=4))
    found = contract._probe(backbone, 4, {})
    monkeypatch.setattr(backbone, 'forward', None)
    assert measure(backbone, 4) == dict(
        found, in_channels=found['global_channels'])
