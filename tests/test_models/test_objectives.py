"""Each loss against a worked value, and the sign of each reversal."""
import math
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from mmdas.errors import MMDASError
from mmdas.models import CloudHead, View
from mmdas.models.heads import TwinHead
from mmdas.models.nodes import AdaptiveNodes
from mmdas.models.objectives import adversarial, masked, pointdan, pretext
from mmdas.models.objectives import supervised as sv


def answering(output):
    """Stand for a model, or an objective's head, with a fixed output."""
    return SimpleNamespace(head=lambda *feats: output, progress=0.0)


def loss_with(objective, output, **view):
    objective.head = answering(output).head
    view.setdefault('points', torch.zeros(1, 1, 3))
    return float(objective(answering(output), [View(**view)]))


def test_unchosen_points_are_left_out_of_the_loss():
    logits = torch.tensor([[[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]]]).log()
    assert loss_with(sv.LabelObjective(), logits, labels=torch.tensor(
        [[0, -1, 0]])) == pytest.approx(-math.log(0.9 * 0.2) / 2)
    assert loss_with(sv.LabelObjective(), logits,
                     labels=torch.full((1, 3), -1)) == 0


def test_an_even_loss_averages_within_classes_but_not_for_pseudo_labels():
    logits = torch.tensor([[[.9, .1], [.5, .5], [.2, .8], [.7, .3]]]).log()
    labels = torch.tensor([[0, 0, 1, -1]])
    true, pseudo = (
        loss_with(sv.LabelObjective(even=True), logits, labels=labels,
                  guessed=guessed) for guessed in (False, True))
    assert true == pytest.approx(-(math.log(.9 * .5) / 2 + math.log(.8)) / 2)
    assert pseudo == pytest.approx(-math.log(.9 * .5 * .8) / 3)


def test_a_mixed_cloud_has_both_labels_in_proportion():
    truth = dict(share=torch.tensor(0.25), partner_labels=torch.tensor([1]))
    assert loss_with(
        sv.LabelObjective(), torch.tensor([[0.9, 0.1]]).log(),
        labels=torch.tensor([0]), truth=truth) == pytest.approx(
            -0.25 * math.log(0.9) - 0.75 * math.log(0.1))


def test_unknown_is_the_last_class():
    assert loss_with(sv.UnknownObjective(), torch.tensor(
        [[0.5, 0.3, 0.2]]).log()) == pytest.approx(-math.log(0.2))


def test_positions_are_scored_on_the_mask_alone():
    clean = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [5, 5, 5]]])
    output = torch.tensor([[[0.0, 0.1, 0], [0, 0.2, 0], [1, 0, 0]]])
    truth = dict(clean=clean, mask=torch.tensor([[True, True, False]]))
    assert loss_with(masked.PositionObjective(), output, truth=truth) == (
        pytest.approx(20 * ((0.01 + 0.04) / 2 + (0.01 + 1.01) / 2)))


def test_normals_come_from_the_clean_cloud_and_the_mask_counts_27_times():
    clean = torch.randn(1, 10, 3) * torch.tensor([1, 1, 0])
    mask = (torch.arange(10) < 2)[None]
    output = torch.where(mask[..., None], torch.tensor([0.0, 3, -4]),
                         torch.tensor([1.0, 0, 0]))
    assert loss_with(
        masked.NormalObjective(k=5), output, points=torch.randn(1, 10, 3),
        truth=dict(clean=clean, mask=mask)) == pytest.approx(
            -0.8 * 54 / (54 + 8), abs=1e-5)


def test_cardinality_splits_its_label_between_two_bins():
    # Clusters of 1, 4 and 9 points: v = 0, 3 and, clipped, 4.
    clean = torch.tensor([0.0] + [1] * 4 + [2] * 9)[None, :,
                                                    None].repeat(1, 1, 3)
    p = [0.5, 0.3, 0.2]
    expected_v = 2 * p[1] + 4 * p[2]
    losses = [-math.log(p[0]) + 0.05 * expected_v,
              -math.log(p[1] * p[2]) / 2 + 0.05 * (3 - expected_v),
              -math.log(p[2]) + 0.05 * (4 - expected_v)]
    objective = masked.CardinalityObjective(0.1, bin_width=2, offset=1)
    assert loss_with(
        objective,
        torch.tensor(p).log().expand(1, 14, 3), points=torch.randn(1, 14, 3),
        truth=dict(clean=clean, mask=(torch.arange(14) < 1)[None])) == (
            pytest.approx(
                (27 * losses[0] + 4 * losses[1] + 9 * losses[2]) / 40))


def test_the_default_radius_puts_the_median_count_mid_range():
    counts = masked.CardinalityObjective().counts(torch.rand(4, 300, 3), 8)
    assert abs(counts.median() - 14) <= 1


def test_pretext_losses():
    output = torch.tensor([[0.25, 0.75]]).log()
    guess = pretext.PretextObjective('x')
    assert loss_with(guess, output, truth=dict(
        x=torch.tensor([1]))) == pytest.approx(-math.log(0.75))
    assert loss_with(guess, output,
                     truth=dict(x=output + 2)) == pytest.approx(4)


def test_each_rotation_head_gets_its_own_label():
    output = torch.tensor([[.1, .2, .3, .4, .4, .3, .2, .1]]).log()
    truth = dict(share=torch.tensor(0.7), turns=torch.tensor([[1, 0]]))
    assert loss_with(pretext.RotationObjective(), output, truth=truth) == (
        pytest.approx(-0.7 * math.log(0.2) - 0.3 * math.log(0.4)))


def test_implicit_distances_leave_a_margin_of_half_the_spacing():
    square = torch.tensor([[[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]])
    queries = torch.tensor([[[0.0, 0, 2], [0, 0, 0.1]]])
    margin = math.sqrt((1 + 1 + 2) / 3) / 2
    assert_close(pretext.ImplicitObjective.distances(queries, square),
                 torch.tensor([[2 - margin, 0]]))


def code_view(code):
    return View(torch.zeros(1, 1, 3), feats=dict(global_feat=code))


def assert_reversed(actual, plain, code, head, strength):
    """The head descends the plain loss, and the features climb it."""
    assert_close(actual, plain)
    inputs = [code, head.fc.weight]
    ours, theirs = (torch.autograd.grad(x, inputs) for x in (actual, plain))
    assert theirs[0].abs().max() > 1e-4
    assert_close(ours, (-strength * theirs[0], theirs[1]))


def test_dann_reverses_the_gradient_on_its_schedule():
    objective = adversarial.DomainObjective(
        head=dict(type='CloudHead', num_classes=2, in_channels=5, channels=[4],
                  dropout=0))
    code = torch.randn(7, 5, requires_grad=True)
    logits = objective.head(dict(global_feat=code))
    plain = (F.cross_entropy(logits[:3], torch.zeros(3).long()) +
             F.cross_entropy(logits[3:], torch.ones(4).long()))
    actual = objective(SimpleNamespace(progress=0.1),
                       [code_view(code[:3]), code_view(code[3:])])
    assert_reversed(actual, plain, code, objective.head,
                    2 / (1 + math.exp(-1)) - 1)


def test_osbp_reverses_just_before_the_last_layer():
    head = CloudHead(3, 5, [4], dropout=0)
    code = torch.randn(6, 5, requires_grad=True)
    p = head(dict(global_feat=code)).softmax(1)[:, 2]
    plain = (-0.5 * (p + 1e-6).log() - 0.5 * (1 - p + 1e-6).log()).mean()
    actual = adversarial.BoundaryObjective()(SimpleNamespace(head=head),
                                             [code_view(code)])
    assert_reversed(actual, plain, code, head, 1)


def test_pointdan_s_classifiers_disagree_and_its_features_reconcile_them():
    head, code = TwinHead(3, 5), torch.randn(6, 5, requires_grad=True)
    first, second = head.both(code)
    assert_close(head(dict(global_feat=code)), (first + second) / 2)
    plain = -(first.softmax(1) - second.softmax(1)).abs().mean()
    actual = pointdan.DiscrepancyObjective()(
        SimpleNamespace(head=head, progress=1 / 3), [code_view(code)])
    assert_reversed(actual, plain, code, head, 0.5)


def test_mmd_of_two_single_points():
    x = torch.tensor([[0.0, 0]], requires_grad=True)
    between = sum(math.exp(-25 / (2 * s * s)) for s in (0.01, 0.1, 1, 10, 100))
    loss = pointdan.squared_mmd(x, torch.tensor([[3.0, 4]]))
    loss.backward()
    assert loss.item() == pytest.approx(10 - 2 * between)
    assert (x.grad < 0).all()


def test_nodes_move_pool_and_spread_as_the_loops_say():
    nodes = AdaptiveNodes(4, num_nodes=5, k=6, radius=0.4).double().eval()
    xyz, x = torch.rand(1, 30, 3).double(), torch.randn(1, 30, 4).double()
    out, node_feat = nodes(xyz, x)
    xyz, x, local = xyz[0], x[0], nodes.dense(x)[0]
    seeds, moved = [int(xyz.norm(dim=1).argmax())], []
    while len(seeds) < 5:
        seeds.append(int(torch.cdist(xyz, xyz[seeds]).amin(1).argmax()))
    for c in seeds:
        gaps = (xyz - xyz[c]).norm(dim=1)
        moved.append(xyz[c] + sum(
            torch.tanh(nodes.steer(x[j] - x[c])) * (xyz[j] - xyz[c])
            for j in gaps.argsort()[:6] if gaps[j] <= 0.4) / 6)
    gaps = torch.cdist(torch.stack(moved), xyz)
    assert_close(node_feat[0], local[gaps.argsort(1)[:, :6]].amax(1))
    near = gaps[:, 17].argsort()[:3]
    weights = gaps[near, 17]**-2
    assert_close(
        out[0, 17],
        torch.cat([x[17], weights @ node_feat[0, near] / weights.sum()]))


def test_more_nodes_than_points_are_refused():
    with pytest.raises(MMDASError, match='num_nodes=64.* 48 points'):
        AdaptiveNodes(4)(torch.rand(1, 48, 3), torch.rand(1, 48, 4))
